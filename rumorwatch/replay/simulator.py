"""Invents cascades, for load and for a demo without data. They say nothing about accuracy."""

from collections.abc import Iterator
from functools import cache
from random import Random

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Event, Kind, Label, Profile, split_run

_PREFIX = "simulated-"
_START = 1_700_000_000
_COMMUNITY = 1500  # Users who mostly share news, and as many who mostly share rumors.
_LABELS: tuple[Label, ...] = ("non-rumor", "false", "non-rumor", "true", "non-rumor", "unverified")
_NEWS = (
    "Night ferries run every twenty minutes from Monday",
    "The central library reopens after its roof repairs",
    "Council publishes its yearly accounts, with a small surplus",
    "Two otter pups were born at the zoo this week",
    "Farmers bring the first strawberries to Saturday's market",
    "Cyclists get a protected lane along the river road",
    "Our youth orchestra wins a regional prize",
    "Swimming lessons are free for children all summer",
    "Volunteers plant four hundred oaks on the common",
    "A museum exhibition shows photographs of the shipyards",
    "Glass recycling moves to Thursdays in the hill district",
    "Tickets for the lantern festival go on sale at noon",
)
_CLAIMS = (
    "The harbour is hiding a toxic leak from residents",
    "Engineers found cracks in the north bridge and were told to keep quiet",
    "A wolf escaped from its enclosure and is loose near the school",
    "Our mayor sold the old park to a casino in secret",
    "Tap water in the east district is making babies ill",
    "Hackers emptied every account at the savings bank",
    "The hospital was evacuated overnight after an explosion",
    "Ballot boxes were seen dumped behind a petrol station",
    "New street lamps have hidden cameras that read your phone",
    "Supermarkets will run out of flour by the weekend",
    "A tram driver fled the country with the pension fund",
    "Soldiers are sealing off all roads at midnight",
)
_ENDINGS = ("", ".", "!", "!!", "...", " 👀")
_OPENINGS = ("", "Wow. ", "Hm: ")
_REPLIES = ("Is there a source for this?", "Thanks for the update.", "I heard the same.")


def is_simulated(cascade_id: str) -> bool:
    return split_run(cascade_id)[1].startswith(_PREFIX)


def simulate(count: int, seed: int = 0) -> Iterator[Recording]:
    """Rumors spread deeper and later than news, mostly among younger, smaller accounts."""
    rng = Random(seed)
    for number in range(count):
        label = _LABELS[number % len(_LABELS)]
        cascade_id = f"{_PREFIX}{seed}-{number}"
        story = rng.randrange(max(count // 12, 4))
        events = _events(cascade_id, label, story, rng)
        yield Recording(cascade_id, events, label, f"{label}-{story}")


def _claim(label: Label, story: int) -> str:
    """There are only so many, so in a long run, stories share them. Each keeps to one label."""
    if label == "non-rumor":
        return _NEWS[story % len(_NEWS)]
    return _CLAIMS[(3 * story + _LABELS.index(label) // 2) % len(_CLAIMS)]


def _events(cascade_id: str, label: Label, story: int, rng: Random) -> list[Event]:
    is_rumor = label != "non-rumor"
    rumor_share = rng.betavariate(7, 2) if is_rumor else rng.betavariate(2, 7)
    depth = rng.betavariate(3, 5) if is_rumor else rng.betavariate(2, 8)
    gap = rng.lognormvariate(3.2 if is_rumor else 2.4, 0.8)
    time = float(_START + rng.randrange(86_400))
    ending, opening = rng.choice(_ENDINGS), rng.choice(_OPENINGS)
    text = f"[simulated] {opening}{_claim(label, story)}{ending}"

    def participant() -> tuple[str, Profile]:
        user = rng.randrange(_COMMUNITY) + _COMMUNITY * (rng.random() < rumor_share)
        return f"user-{user}", _profile(user)

    author, profile = participant()
    events = [Event("post", cascade_id, "0", author, time, None, text, profile)]
    for number in range(1, 1 + min(int(rng.lognormvariate(4.4, 0.9)), 5000)):
        time = round(time + rng.expovariate(1 / (gap * (1 + number / 50))), 3)
        parent = str(rng.randrange(number) if rng.random() < depth else 0)
        reply = f"[simulated] {rng.choice(_REPLIES)}" if rng.random() < 0.08 else None
        kind: Kind = "reply" if reply else "repost"
        user, profile = participant()
        events.append(Event(kind, cascade_id, str(number), user, time, parent, reply, profile))
    return events


@cache
def _profile(user: int) -> Profile:
    rng, shares_rumors = Random(user), user >= _COMMUNITY
    return Profile(
        followers=int(rng.lognormvariate(4.5 if shares_rumors else 6.5, 1.4)),
        following=int(rng.lognormvariate(5.5, 1)),
        posts=int(rng.lognormvariate(7, 1.5)),
        created_at=_START - rng.randrange(86_400, (4 if shares_rumors else 10) * 365 * 86_400),
        verified=rng.random() < 0.03,
        geo_enabled=rng.random() < 0.3,
        name_length=rng.randint(4, 15),
        description_length=rng.randint(0, 160),
    )
