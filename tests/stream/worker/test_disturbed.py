"""Whatever befalls a worker, it writes what an undisturbed run does."""

from random import Random

import pytest

from rumorwatch.core.records import Alert, Check, Delete, Event, Verdict
from rumorwatch.replay.simulator import simulate
from rumorwatch.replay.timeline import Staging, stage
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.state.view import StateView
from testbed.results import assert_same_results
from tests.stream.feeds import feed, harmless, miscalibrated
from tests.stream.worker.offline import Group, Worker
from tests.support import DAY, START, Stream, alerts_in, verdict


def eventful_log(rng):
    """Records with repeats, deletes and changing verdicts, and pauses that expire cascades."""
    recordings = [each.until(90) for each in simulate(30, seed=rng.randrange(1000))]
    plain, records, arrivals, clock = (
        stage(recordings, Staging(spread=600), START).records,
        [],
        [],
        0,
    )
    for index, record in enumerate(plain):
        some, near = [record], plain[max(index + rng.randint(-30, 30), 0) % len(plain)]
        if rng.random() < 0.03:
            some.append(plain[rng.randint(0, index)])
        if rng.random() < 0.01 and isinstance(near, Event):
            some.append(Delete(near.cascade_id, near.id, near.time))
        if rng.random() < 0.01:
            some.append(Verdict(near.cascade_id, rng.choice(["false", "non-rumor"]), near.time))
        clock += 8 * DAY * (index == len(plain) // 2) + 99 * DAY * (index == len(plain) * 4 // 5)
        records += some
        arrivals += [clock] * len(some)
    return records, arrivals


def by_life(outputs):
    """A cascade that starts over after it has expired is checked again under the same ids."""
    lives, seen = [[], []], set()
    for output in outputs:
        key = type(output), getattr(output, "id", None)
        lives[key in seen and not isinstance(output, Verdict)].append(output)
        seen.add(key)
    return lives


@pytest.mark.parametrize("seed", range(6))
def test_crashes_a_tiny_cache_deletes_verdicts_and_expiry_change_nothing(model, seed):
    rng, engine = Random(seed), Engine(model, Policy())
    records, arrivals = eventful_log(rng)
    undisturbed = Stream(engine)
    batch = undisturbed.state.open_batch(records, arrivals)
    expected = undisturbed.process(batch)

    worker = Worker(engine, records, arrivals, cache_bytes=rng.choice([0, 20_000, 200_000]))
    crashes = 0
    while worker.position < len(records):
        crash = rng.choice(["before", "after"]) if rng.random() < 0.1 else None
        crashes += crash is not None
        worker.read(rng.randint(1, 40), crash=crash)
    worker.read(0)

    assert crashes
    assert {type(output) for output in expected} == {Check, Alert, Verdict}
    for got, wanted in zip(by_life(worker.outputs), by_life(expected), strict=True):
        if got or wanted:
            assert_same_results(got, wanted)
    assert worker.partition.ledger.tally.judged == undisturbed.state.ledger.tally.judged
    # The sweep that frees expired cascades may not have reached them all.
    stored, whole = StateView(worker.store), undisturbed.state.view
    for name, head in whole.heads():
        assert stored.head(name).retweets == head.retweets
        if not head.retired:
            assert stored.cascade(name).events == whole.cascade(name).events


def reporting_group(engine, partitions, records, every):
    group = Group(engine, partitions)
    for start in range(0, len(records), every):
        group.send(records[start : start + every])
        group.read()
        group.report()
    group.read()
    return group


@pytest.mark.parametrize("seed", range(2))
def test_crashes_change_no_alert_while_the_feed_moves_the_threshold(model, seed):
    rng, engine = Random(seed), miscalibrated(model)
    records = feed(500, lambda rng, _: [harmless(rng) for _ in range(3)], seed, gap=2000)
    for number in range(0, 500, 11):
        records.insert(number * 3 + rng.randrange(40), verdict("false", f"c{number}"))
    undisturbed = reporting_group(engine, 3, records, every=100)
    assert len({alert.threshold for alert in alerts_in(undisturbed.outputs)}) > 5

    for calm in undisturbed.workers:
        worker = Worker(engine, [], cache_bytes=20_000, number=calm.number, partitions=3)
        worker.log = calm.log
        while worker.position < len(worker.log):
            worker.read(rng.randint(1, 20), crash=rng.choice(["before", "after", *[None] * 8]))
            if rng.random() < 0.1:
                worker.read(0)  # A checkpoint, since the clock here stands still.
        worker.read(0)
        assert_same_results(worker.outputs, calm.outputs, 0)
        assert len(worker.partition.snapshot.feed.report.counts) > 10
        assert worker.partition.snapshot[2:] == calm.partition.snapshot[2:]


def test_reading_many_reports_again_changes_no_alert(model):
    engine, records = miscalibrated(model), feed(500, lambda rng, _: [harmless(rng)])
    undisturbed = reporting_group(engine, 2, records, every=40)
    calm, worker = undisturbed.workers[0], Worker(engine, [], partitions=2)
    worker.log = calm.log
    for share in (0.7, 0.8, 0.9, 1):
        worker.restart()
        assert worker.position == 0
        while worker.position < share * len(worker.log):
            worker.read(30)
    assert len({alert.threshold for alert in alerts_in(calm.outputs)}) > 2
    assert_same_results(worker.outputs, calm.outputs, 0)
