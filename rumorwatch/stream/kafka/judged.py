"""The cascades that have had a verdict, read from what the workers wrote to Kafka."""

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Verdict
from rumorwatch.core.wire import decode
from rumorwatch.stream.judged import with_events
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.reading import read_messages
from rumorwatch.stream.state.view import excerpt


def read_judged(cluster: Cluster) -> list[Recording]:
    return [recording for _, recording in read_verdicts(cluster)]


def read_verdicts(cluster: Cluster) -> list[tuple[Verdict, Recording]]:
    """The events come from the state, which outlasts the events topic and honours deletes."""
    accepted = (decode(message.value) for message in read_messages(cluster, [cluster.verdicts]))
    verdicts = {each.cascade_id: each for each in accepted if isinstance(each, Verdict)}
    changelog = ((each.key, each.value) for each in read_messages(cluster, [cluster.changelog]))
    return with_events(
        excerpt(changelog, verdicts), (v for v in verdicts.values() if not v.withdrawn)
    )
