"""When checks are made, and how many false alarms they may raise, unless a user says otherwise."""

DEFAULT_EVERY, DEFAULT_FALSE_ALARMS = 10, 0.05


def check_points(window: int, every: int = DEFAULT_EVERY) -> list[int]:
    """Retweet counts. The last is the full window."""
    return [*range(every, window, every), window]
