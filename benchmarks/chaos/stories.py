"""Holds what both stages published against an undisturbed run of each."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from benchmarks.chaos.undisturbed import Undisturbed
from rumorwatch.core.briefs import Brief, Excerpt
from rumorwatch.core.records import Directive
from rumorwatch.core.stories import Placement
from rumorwatch.model.text.encoder import Encoders
from rumorwatch.stories.engine import StoryEngine
from rumorwatch.stream.kafka import published
from rumorwatch.stream.state.store import MemoryStore
from testbed.deployment import Deployment


def verify_stories(deployment: Deployment, expected: Undisturbed) -> int:
    """Returns how many records were compared."""
    cluster = deployment.cluster
    deployment.catch_up_stories()
    log = [(published.brief_in(m), m.timestamp / 1000) for m in deployment.messages(cluster.briefs)]
    briefs = [record for record, _ in log if record is not None]
    assert _by_cascade(briefs) == _by_cascade(expected.briefs), "briefs were lost or repeated"

    threads = {m.key: published.record_in(m) for m in deployment.messages(cluster.threads)}
    assert _by_cascade(threads[key] for key in sorted(threads)) == _by_cascade(
        sorted(expected.threads, key=lambda each: published.messages_of([each])[0].key or b"")
    ), "the console would show other cascades"

    # The partitions' briefs interleave by chance, so the second stage is held to its own log.
    engine = StoryEngine(MemoryStore(), Encoders())
    results = engine.process(briefs, [time for record, time in log if record is not None])
    stories = _latest(published.messages_of(results.outputs))
    assert _latest(deployment.messages(cluster.stories)) == stories, "the stories differ"
    pages = [published.record_in(message) for message in deployment.messages(cluster.pages)]
    assert pages == results.pages, "pages were lost, repeated or changed"
    assert pages, "nothing paged"
    assert any(each.flag for each in results.outputs if isinstance(each, Placement)), "no flag"
    return len(briefs) + len(stories) + len(pages)


def _by_cascade(records: Iterable[object]) -> dict[str, list[object]]:
    """Less the scores, which are compared in the checks, within their tolerance."""
    found: dict[str, list[object]] = defaultdict(list)
    for record in records:
        if isinstance(record, Brief):
            alerted = record.alert and record.alert.retweets
            facts = record.retweets, record.source, record.verdict, len(record.scores), alerted
            found[record.cascade_id].append(facts)
        elif isinstance(record, Excerpt | Directive):
            found[record.cascade_id].append(record)
    return found


def _latest(messages: Iterable[Any]) -> dict[bytes, object]:
    latest = {message.key: message.value for message in messages if b":" in message.key}
    return {key: json.loads(value) for key, value in latest.items() if value is not None}
