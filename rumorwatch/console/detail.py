"""All that the page shows of one cascade."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from rumorwatch.console import posts
from rumorwatch.console.judging import history
from rumorwatch.console.picture import choose_nodes, turns
from rumorwatch.console.replies import threaded
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import Entry, events, named
from rumorwatch.console.story import describe_story
from rumorwatch.core.cascade import Cascade, stable_hash
from rumorwatch.core.records import Alert, Event, split_run, with_run


def describe(sql: Sql, entry: Entry, most_cascades: int) -> dict[str, object]:
    brief, window = entry.brief, events(sql, entry)
    verdict, key = posts.desk_verdict(brief), posts.answer_key(brief)
    alert = brief.alert and _not_resembling_itself(brief.alert)
    return {
        "id": brief.cascade_id,
        "source": brief.source and posts.readable(brief.source),
        "retweets": brief.retweets,
        "alert": alert,
        "resembled_text": alert and _resembled_text(sql, alert),
        "handles": {event.user_id: event.handle for event in window if event.handle},
        "verdict": verdict,
        "dataset_label": key.label if key and verdict else None,
        "history": history(brief),
        "inherited": entry.placement.inherited,
        "flag": entry.placement.flag,
        "checks": [{"retweets": retweets, "score": score} for retweets, score in brief.scores],
        "trained_on": brief.trained_on,
        "replies": threaded(window),
        "graph": _graph(window),
        "story": describe_story(sql, entry, most_cascades),
    }


def _not_resembling_itself(alert: Alert) -> Alert:
    """A model that has learned a cascade finds it most like itself."""
    evidence = alert.evidence
    if evidence is None or evidence.resembles is None:
        return alert
    is_itself = split_run(evidence.resembles.cascade_id)[1] == split_run(alert.cascade_id)[1]
    return replace(alert, evidence=replace(evidence, resembles=None)) if is_itself else alert


def _resembled_text(sql: Sql, alert: Alert) -> str | None:
    """A model keeps no text, so there is some only if that cascade is here too."""
    if alert.evidence is None or alert.evidence.resembles is None:
        return None
    name, run = alert.evidence.resembles.cascade_id, split_run(alert.cascade_id)[0]
    found = named(sql, [name, with_run(run, name)] if run else [name])
    return posts.preview(found[0].brief) if found else None


def _graph(window: Sequence[Event]) -> dict[str, object]:
    cascade = Cascade()
    for event in window:
        cascade.add(event)
    graph = cascade.graph()
    nodes = choose_nodes(graph.parents)
    parents = np.searchsorted(nodes, graph.parents[nodes])
    user_ids = {stable_hash(event.user_id): event.user_id for event in window}
    return {
        "size": graph.size,
        "seconds": float(graph.delays[-1]),
        "parents": parents.tolist(),
        "turns": [round(turn, 5) for turn in turns(parents)],
        "delays": graph.delays[nodes].tolist(),
        "users": [user_ids.get(user) for user in graph.users[nodes].tolist()],
    }
