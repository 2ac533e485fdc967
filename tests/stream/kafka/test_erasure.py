"""Deleted text leaves the broker's files. The deadlines are shortened from hours to seconds."""

from contextlib import suppress
from random import sample
from string import ascii_lowercase

from rumorwatch.core import wire
from rumorwatch.core.records import Delete
from rumorwatch.stories import on_kafka
from rumorwatch.stream.kafka.rollout import roll_out
from rumorwatch.stream.worker import writer
from testbed.topics import change_settings
from testbed.waiting import wait_for
from tests.support import START, json_lines, post, repost, rumorwatch, spread


def topics_holding(broker, cluster, text):
    """lz4 cannot shorten random text, but for its ends, which a match beside them may take in."""
    found = set()
    for path in broker.folder.glob(f"logs/{cluster.app}-*/*"):
        with suppress(FileNotFoundError):
            if text[4:-4].encode() in path.read_bytes():
                found.add(path.parent.name.rpartition("-")[0])
    return found


def repeat_claims_often():
    writer.IDLE_WRITE_SECONDS = on_kafka.IDLE_WRITE_SECONDS = 1


def test_deleted_text_leaves_idle_compacted_topics_and_the_dead_letters(
    broker, deployment, model_file
):
    cluster = deployment.cluster
    deleted, kept = ("".join(sample(ascii_lowercase, 20)) for _ in range(2))
    reply = repost(1, kind="reply", text=deleted)
    deployment.start_worker(prepare=repeat_claims_often)
    deployment.send([post(text=kept), reply, *spread(20)[2:]])
    deployment.send([post("d", text=deleted), *spread(10, "d")[1:]])
    unreadable = wire.encode(reply).replace(b"reply", b"answer")
    deployment.send_raw([{"value": unreadable}])
    roll_out(cluster, model_file)  # Its control record is no event, and no dead letter either.
    deployment.catch_up()
    deployment.catch_up_stories()
    lasting = {cluster.events, *cluster.compacted} - {cluster.stories}
    assert topics_holding(broker, cluster, deleted) == {*lasting, cluster.dead_letters}

    deployment.send([Delete("c", reply.id, START), Delete("d", "root", START)])
    deployment.catch_up()
    deployment.catch_up_stories()
    # Only now, so that no event's write can close the segment that holds the delete.
    for topic in cluster.compacted:
        change_settings(
            cluster, topic, {"min.compaction.lag.ms": "0", "max.compaction.lag.ms": "2000"}
        )
    change_settings(cluster, cluster.dead_letters, {"retention.ms": "1000"})
    wait_for(lambda: topics_holding(broker, cluster, deleted) == {cluster.events}, "the erasure")
    assert topics_holding(broker, cluster, kept) == lasting

    listing = ["dead-letters", "--broker", cluster.brokers, "--app", cluster.app]
    expired = rumorwatch(*listing)
    assert not expired.stdout
    assert "--from-events" in expired.stderr
    (found,) = json_lines(rumorwatch(*listing, "--from-events").stdout)
    assert found["value"] == unreadable.decode()
    assert "answer" in found["reason"]
