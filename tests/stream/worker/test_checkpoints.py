"""Between checkpoints a worker stores only the cascades that had a check."""

from random import Random

import pytest

from benchmarks.firehose import firehose
from rumorwatch.core.records import Check, Delete
from rumorwatch.replay.timeline import Staging, stage
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.state import layout
from rumorwatch.stream.state.view import StateView
from rumorwatch.stream.tracked import TrackedCascade
from rumorwatch.stream.worker import partition
from testbed.results import assert_same_results
from tests.stream.worker.offline import CLUSTER, Worker
from tests.support import DAY, Stream, cascade_keys, post, repost, spread, verdict


@pytest.mark.parametrize("seed", range(3))
def test_crashes_between_checkpoints_change_nothing(engine, recordings, seed):
    rng, records = Random(seed), stage(recordings, Staging(spread=600), 1.7e9).records
    worker, undisturbed, read_again = Worker(engine, records), Stream(engine), 0
    while worker.position < len(records):
        worker.read(rng.randint(1, 40))
        if rng.random() < 0.1:
            read_again += worker.partition.unsaved_records
            worker.restart()
    worker.read(0)
    assert read_again > 100
    assert_same_results(worker.outputs, undisturbed.send(records))
    assert worker.store.keys() >= {layout.head_key(each.cascade_id) for each in recordings}
    ledger, expected = worker.partition.ledger, undisturbed.state.ledger
    assert (ledger.tally, ledger.live_cascades) == (expected.tally, expected.live_cascades)


def test_only_a_check_or_a_second_set_off_a_write(engine):
    worker = Worker(engine, [*spread(9), post("quiet"), repost(10), repost(1, "quiet")])
    assert worker.read(11, now=5) == {}
    written = worker.read(1, now=5.5)[CLUSTER.changelog, 0]
    assert cascade_keys(message.key for message in written) == [b"hc", b"p"]
    assert worker.partition.ledger.next_offset == 0
    assert {m.key for m in worker.read(1, now=6)[CLUSTER.changelog, 0]} == {b"hquiet", b"p"}
    assert worker.partition.ledger.next_offset == 13


def test_an_idle_partition_sweeps_what_was_waiting_for_a_checkpoint(engine):
    worker = Worker(engine, spread(10))
    worker.read(11)
    for _ in range(2):
        worker.read(0, clock=98 * DAY)
    assert cascade_keys(worker.store) == [layout.LEDGER_KEY]


def test_a_backlog_has_checkpoints_however_fast_it_is_read(engine, monkeypatch):
    monkeypatch.setattr(partition, "_CHECKPOINT_RECORDS", 1000)
    worker = Worker(engine, spread(2100))
    worker.read(2000)
    worker.read(100)
    worker.restart()
    assert worker.position == 2000


def test_a_delete_waits_for_the_next_checkpoint(engine):
    worker = Worker(engine, [post(text="secret"), repost(1), Delete("c", "root", 0), post("d")])
    worker.read(2)
    worker.read(0)
    assert b"secret" in worker.store[b"hc"]
    assert worker.read(1, now=5) == {}
    worker.read(1, now=6)
    assert b"secret" not in worker.store[b"hc"]
    assert worker.partition.ledger.deletes == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_firehose_with_crashes_leaves_the_state_that_whole_cascades_would(model, seed):
    rng = Random(seed)
    records = firehose(3000, seed, [f"the {n} words of post {n}" for n in range(99)])
    for _ in range(60):  # Deletes that come early or twice, and events that come twice.
        records.insert(rng.randrange(3000), rng.choice(records))
        event = rng.choice(records)
        records.insert(rng.randrange(3000), Delete(event.cascade_id, event.id, 0))
    policy, arrivals = Policy(threshold=0.5, stories=True), list(range(len(records)))
    worker = Worker(Engine(model, policy), records, arrivals, cache_bytes=100_000)
    while worker.position < len(records):
        worker.read(rng.randint(1, 60), crash=rng.choice([*[None] * 18, "before", "after"]))
        if rng.random() < 0.15:
            worker.read(0)
    worker.read(0)

    whole = Stream(Engine(model, policy))
    batch = whole.state.open_batch(records, arrivals)
    batch.cascades |= {record.cascade_id: TrackedCascade() for record in records}
    assert_same_results(worker.outputs, whole.process(batch), 1e-5)
    assert len(worker.outputs) > 20

    def summary(view):
        cascades = {
            name: (h.expires_at, h.retweets, h.deleted, h.latest_time, view.cascade(name).events)
            for name, h in view.heads()
        }
        return view.ledger().live_cascades, view.ledger().deletes, cascades

    assert summary(StateView(worker.store)) == summary(whole.state.view)


@pytest.mark.parametrize("record", [b"{", post(id="another source"), verdict("false")])
def test_whatever_must_not_be_read_twice_sets_off_a_checkpoint(engine, record):
    worker = Worker(engine, [*spread(3), record])
    worker.read(5)
    worker.restart()
    assert worker.position == 5


def test_events_from_before_an_expiry_do_not_join_the_new_cascade(engine):
    later = [repost(n) for n in range(4, 15)]
    worker = Worker(engine, [*spread(3), *later], [0] * 4 + [8 * DAY] * 11)
    worker.read(4)
    worker.read(11)
    worker.restart()
    worker.read(99)
    worker.read(0)
    assert [each.retweets for each in worker.outputs if isinstance(each, Check)] == [10]
    assert layout.decode_head(worker.store[b"hc"]).retweets == 11
