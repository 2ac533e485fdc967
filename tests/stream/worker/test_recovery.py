"""After any fault, the checks and alerts are those of an undisturbed run, each exactly once."""

import asyncio
from contextlib import closing

import pytest
from aiokafka.errors import ProducerFenced
from kafka import KafkaAdminClient

from rumorwatch.stream.kafka.sending import Message, deliver
from rumorwatch.stream.kafka.topics import connect, ensure_topics
from rumorwatch.stream.state import layout
from rumorwatch.stream.worker.writer import Writer, Writers
from testbed.results import assert_same_results
from testbed.waiting import wait_for


def recreate(deployment, topic):
    with closing(connect(KafkaAdminClient, deployment.cluster)) as admin:
        admin.delete_topics([topic])
        wait_for(lambda: topic not in admin.list_topics(), "the topic to go")
    deployment.topics = ensure_topics(deployment.cluster, 3)


def parts(records, count):
    size = len(records) // count + 1
    return [records[start : start + size] for start in range(0, len(records), size)]


def test_recovery_passes_markers_and_ignores_a_transaction_left_open(
    deployment, records, undisturbed
):
    first, second = parts(records, 2)
    worker = deployment.start_worker()
    deployment.send(first)
    deployment.drain()
    assert worker.stop() == 0

    async def die_in_a_transaction():
        cluster, writer = deployment.cluster, Writer(deployment.cluster, range(1))
        await writer.start()
        await writer._producer.begin_transaction()
        stray = [Message(layout.LEDGER_KEY, b"never committed")]
        await deliver(writer._producer, {(cluster.changelog, 0): stray, (cluster.checks, 0): stray})
        await writer.close()

    asyncio.run(die_in_a_transaction())
    deployment.start_worker()
    deployment.send(second)
    assert_same_results(deployment.drain(), undisturbed)


@pytest.mark.parametrize(
    ("earlier", "later"), [({1}, {1}), ({0, 1, 2}, {1}), ({1}, {0, 1, 2}), ({1, 2}, {0, 1})]
)
def test_a_claim_fences_the_earlier_owner(deployment, earlier, later):
    changelog = (deployment.cluster.changelog, 1)

    async def take_over():
        old, new = (Writers(deployment.cluster, 3, some) for some in (earlier, later))
        await old.claim()
        await new.claim()
        await new.each[-1].commit({changelog: [Message(b"key", b"newer")]})
        with pytest.raises(ProducerFenced):
            await old.each[-1].commit({changelog: [Message(b"key", b"older")]})
        await asyncio.gather(old.close(), new.close())

    asyncio.run(take_over())
    assert [m.value for m in deployment.messages(changelog[0]) if m.key == b"key"] == [b"newer"]


@pytest.mark.parametrize("standbys", [0, 1])
def test_scaling_out_and_in(deployment, records, undisturbed, standbys):
    remaining = iter(parts(records, 40))
    workers = [deployment.start_worker(f"--standbys={standbys}")]

    def keep_sending_until(shares):
        def settled():
            deployment.send(next(remaining, []))
            return sorted(w.metric("rumorwatch_partitions") for w in workers) == shares

        wait_for(settled, f"the shares {shares}")

    keep_sending_until([3])
    workers += [deployment.start_worker(f"--standbys={standbys}") for _ in range(2)]
    keep_sending_until([1, 1, 1])
    assert [workers.pop(0).stop() for _ in range(2)] == [0, 0]
    keep_sending_until([3])
    deployment.send([record for part in remaining for record in part])
    assert_same_results(deployment.drain(), undisturbed)


def test_a_new_events_topic_is_read_from_its_start(deployment, records, undisturbed):
    """The stored offsets lie beyond its end."""
    first, second = records[:-200], records[-200:]
    worker = deployment.start_worker()
    deployment.send(first)
    deployment.catch_up()
    assert worker.stop() == 0
    recreate(deployment, deployment.cluster.events)
    deployment.send(second)
    worker = deployment.start_worker()
    wait_for(lambda: worker.metric("rumorwatch_events_total") == 200, "the new topic's records")
    assert_same_results(deployment.drain(), undisturbed)


def test_the_copy_of_a_changelog_that_is_gone_is_removed(deployment, tmp_path):
    for _ in range(2):
        recreate(deployment, deployment.cluster.changelog)
        assert deployment.start_worker(state=tmp_path / "state").wait_until_ready().stop() == 0
    (copy,) = (tmp_path / "state").rglob("changelog-*")
    assert copy.name.endswith(deployment.topics.ids[deployment.cluster.changelog])


def hang_in_commits():
    Writer.commit = lambda *_: asyncio.Future()


def test_a_worker_that_is_stuck_is_unhealthy_and_exits(deployment):
    worker = deployment.start_worker("--stall-timeout=4", prepare=hang_in_commits)
    assert worker.get("/health")[0] == 503
    assert worker.process.wait(60) == 1
    assert "no progress" in worker.log
