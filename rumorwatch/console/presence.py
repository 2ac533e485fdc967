"""Who has which story open."""

import time

from msgspec import Struct

SEAT_SECONDS = 12  # A page says where it is every two.


class Seat(Struct, frozen=True):
    window: str  # Each browser tab makes up its own.
    reviewer: str
    story: str | None


class Presence:
    """The seats of this console's pages, and those that other consoles have told of."""

    def __init__(self) -> None:
        self._own: dict[str, tuple[Seat, float]] = {}
        self._heard: dict[str, tuple[Seat, float]] = {}

    def take(self, seat: Seat) -> None:
        self._own = _fresh(self._own) | {seat.window: (seat, time.monotonic())}

    def hear(self, seats: list[Seat]) -> None:
        now = time.monotonic()
        self._heard = _fresh(self._heard) | {seat.window: (seat, now) for seat in seats}

    def own(self) -> list[Seat]:
        return [seat for seat, _ in _fresh(self._own).values()]

    def readers(self, except_window: str) -> dict[str, list[str]]:
        """By story."""
        readers: dict[str, set[str]] = {}
        for seat, _ in (_fresh(self._heard) | _fresh(self._own)).values():
            if seat.story is not None and seat.window != except_window:
                readers.setdefault(seat.story, set()).add(seat.reviewer)
        return {story: sorted(names) for story, names in readers.items()}


def _fresh(seats: dict[str, tuple[Seat, float]]) -> dict[str, tuple[Seat, float]]:
    oldest = time.monotonic() - SEAT_SECONDS
    return {window: seat for window, seat in seats.items() if seat[1] > oldest}
