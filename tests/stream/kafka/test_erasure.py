"""Deleted text leaves the broker's files. The deadlines are shortened from hours to seconds."""

import secrets
from contextlib import suppress

from rumorwatch.core import wire
from rumorwatch.core.records import Delete
from rumorwatch.stream.kafka.rollout import roll_out
from rumorwatch.stream.worker import writer
from testbed.topics import change_settings
from testbed.waiting import wait_for
from tests.support import START, json_lines, post, repost, rumorwatch, spread


def topics_holding(broker, cluster, text):
    """Random text has nothing that lz4 could shorten, so it lies in the files as it is."""
    found = set()
    for path in broker.folder.glob(f"logs/{cluster.app}-*/*"):
        with suppress(FileNotFoundError):
            if text.encode() in path.read_bytes():
                found.add(path.parent.name.rpartition("-")[0])
    return found


def repeat_claims_often():
    writer.IDLE_WRITE_SECONDS = 1


def test_deleted_text_leaves_an_idle_changelog_and_the_dead_letters(broker, deployment, model_file):
    cluster = deployment.cluster
    deleted, kept = secrets.token_urlsafe(12), secrets.token_urlsafe(12)
    reply = repost(1, kind="reply", text=deleted)
    deployment.start_worker(prepare=repeat_claims_often)
    deployment.send([post(text=kept), reply, *spread(20)[2:]])
    unreadable = wire.encode(reply).replace(b"reply", b"answer")
    deployment.send_raw([{"value": unreadable}])
    roll_out(cluster, model_file)  # Its control record is no event, and no dead letter either.
    deployment.catch_up()
    everywhere = {cluster.events, cluster.changelog, cluster.dead_letters}
    assert topics_holding(broker, cluster, deleted) == everywhere

    deployment.send([Delete("c", reply.id, START)])
    deployment.catch_up()
    # Only now, so that no event's write can close the segment that holds the delete.
    change_settings(cluster, cluster.changelog, {"max.compaction.lag.ms": "2000"})
    change_settings(cluster, cluster.dead_letters, {"retention.ms": "1000"})
    wait_for(lambda: topics_holding(broker, cluster, deleted) == {cluster.events}, "the erasure")
    assert topics_holding(broker, cluster, kept) == {cluster.events, cluster.changelog}

    listing = ["dead-letters", "--broker", cluster.brokers, "--app", cluster.app]
    expired = rumorwatch(*listing)
    assert not expired.stdout
    assert "--from-events" in expired.stderr
    (found,) = json_lines(rumorwatch(*listing, "--from-events").stdout)
    assert found["value"] == unreadable.decode()
    assert "answer" in found["reason"]
