"""Mixes randomly drawn cascades into the queue, so that the header's rates have a fair sample.

Each cascade's lot is a hash of its id, and the draw takes them from the lowest lot up, whatever
their scores. So every console draws the same ones, and nobody can choose them.
"""

from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace

from rumorwatch.console.store import lists
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import Entry, entries
from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import Verdict

ONE_IN = 5


def mixed_queue(sql: Sql, order: lists.Order, limit: int) -> dict[int, bool]:
    """Each row's cascade, in order, and whether it was drawn. It ends with the last alert.

    A story has one row at a time. Its other cascade comes up once the first has been judged.
    """
    alerts = deque(lists.queued(sql, order, limit))
    undrawn = deque(lists.undrawn(sql, limit))
    rows: dict[int, bool] = {}
    stories: set[str] = set()
    # Places count from the first verdict ever, so draws move up as the rows above are judged.
    first_place = lists.count(sql, "judged")
    while alerts and len(rows) < limit:
        is_drawn = bool(undrawn) and _is_for_a_draw(first_place + len(rows))
        number = (undrawn if is_drawn else alerts).popleft()
        if (story := lists.story_of(sql, number)) not in stories:
            stories.add(story)
            rows[number] = is_drawn
    return rows


def _is_for_a_draw(place: int) -> bool:
    block, offset = divmod(place, ONE_IN)
    return stable_hash(f"block {block}") % ONE_IN == offset


def ticket(cascade_id: str, is_drawn: bool) -> str:
    """Every row has one, and its verdict brings it back. A reader cannot tell which kind it is."""
    return f"{stable_hash(f'{is_drawn} {cascade_id}'):016x}"


def passed_over(sql: Sql, drawn: Entry) -> Iterator[Verdict]:
    """Verdicts on cascades that the draw would have reached by now, had they not been judged.

    They join the sample. Most are on alerts, of which it would otherwise have too few.
    """
    for entry in entries(sql, lists.judged_before(sql, drawn.number)):
        verdict = entry.brief.verdict
        if verdict is not None and verdict.reviewer is not None and not verdict.sampled:
            yield replace(verdict, sampled=True, expects=verdict.time)
