"""What the page shows of the story around a cascade."""

from collections.abc import Sequence

import numpy as np

from rumorwatch.console.rows import cascade_row
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import Entry, Span, entries, events, fact_checks_of, spans_of

_TRACED_CASCADES = 20
_REACH_POINTS = 60


def describe_story(sql: Sql, entry: Entry, most_cascades: int) -> dict[str, object]:
    name = entry.placement.story
    spans = spans_of(sql, name)
    # A match is sure of one post's words, and only a suggestion for the story's other posts.
    own = {match.id: match for match in entry.placement.matches}
    others = [match for match in fact_checks_of(sql, name) if match.id not in own]
    for match in others:
        match.sure = False
    shown = dict.fromkeys([entry.number, *(span.number for span in spans[:most_cascades])])
    return {
        "id": name,
        "size": entry.story_size,
        "retweets": entry.story_retweets,
        "label": entry.story_label,
        "fact_checks": [*own.values(), *others],
        "cascades": [cascade_row(each) for each in entries(sql, shown)],
        "reach": _reach(sql, spans),
    }


def _reach(sql: Sql, spans: Sequence[Span]) -> list[tuple[float, int]]:
    """The story's retweets against time.

    The windows of its largest cascades are exact. Other retweets are taken to have come evenly.
    """
    first, last = min(each.started for each in spans), max(each.time for each in spans)
    times = np.linspace(first, last, _REACH_POINTS)
    total = np.zeros(_REACH_POINTS)
    traced = {e.number: e for e in entries(sql, (s.number for s in spans[:_TRACED_CASCADES]))}
    for span in spans:
        window = events(sql, traced[span.number]) if span.number in traced else []
        known = np.sort([event.time for event in window if event.kind != "post"])
        moments = [span.started, *known.clip(span.started, span.time), span.time]
        total += np.interp(times, moments, [*range(len(known) + 1), span.retweets], left=0)
    return list(zip(times.tolist(), total.round().astype(int).tolist(), strict=True))
