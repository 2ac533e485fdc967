"""The threshold is the deployment's, however many partitions and workers share the feed."""

import pytest

from rumorwatch.replay.simulator import simulate
from rumorwatch.stream.budget import FeedReport
from rumorwatch.stream.kafka.sending import Message
from rumorwatch.stream.state.stored_budget import load_budget
from rumorwatch.stream.worker.feed_reports import FEED_KEY, control_records
from testbed.waiting import wait_for
from tests.stream.feeds import alerted, feed, harmless, miscalibrated
from tests.stream.worker.offline import Group, Worker
from tests.support import alerts_in


def noise(rng, _number):
    return [harmless(rng) for _ in range(3)]


@pytest.mark.parametrize("partitions", [3, 8])
def test_the_budget_holds_for_a_backlog_that_is_read_before_any_report(model, partitions):
    group = Group(miscalibrated(model), partitions)
    group.send(feed(1000, noise))
    group.read()
    assert 0.02 < alerted(group.outputs, range(300, 1000)) <= 0.06


def test_partitions_that_hear_each_other_share_one_threshold_and_find_the_rumors(model):
    events = feed(1000, lambda rng, n: [rng.uniform(0.92, 1) if n % 20 == 7 else harmless(rng)])
    group = Group(miscalibrated(model), 8)
    for start in range(0, 1000, 25):
        group.send(events[start : start + 25])
        group.read()
        group.report()
    assert alerted(group.outputs, range(307, 1000, 20)) > 0.85
    assert alerted(group.outputs, range(300, 1000)) <= 0.06
    group.report(now=10**9)
    group.read()
    thresholds = [each.partition.snapshot.threshold for each in group.workers]
    assert {threshold.source for threshold in thresholds} == {"feed"}
    assert max(thresholds).value == pytest.approx(min(thresholds).value, abs=0.002)
    assert not group.report(now=2 * 10**9), "reports do not set off more reports"


def test_a_small_feed_writes_no_reports(model):
    group = Group(miscalibrated(model), 3)
    group.send(feed(40, noise))
    group.read()
    assert not group.report(now=10**9)


@pytest.mark.parametrize("counts", ['{"99999":1}', '{"5":-1}', "[]"])
def test_a_malformed_report_is_a_dead_letter(model, counts):
    value = b'{"kind":"feed","reports":[[1,"m",1,1,1,%s]]}' % counts.encode()
    worker = Worker(miscalibrated(model), [Message(FEED_KEY, value)], partitions=2)
    worker.read(1)
    assert [letter.value for letter in worker.dead_letters] == [value]


def test_a_report_waits_for_the_next_checkpoint(model):
    """It reaches all partitions at once, so their checkpoints would all hold up one batch."""
    report = FeedReport(1, "m", 1, 1, 1, {})
    worker = Worker(miscalibrated(model), control_records([report]), partitions=2)
    assert worker.read(1) == {}
    worker.read(0)
    assert worker.partition.ledger.next_offset == 1
    assert load_budget(worker.store, worker.partition.ledger).reports == {1: report}


def test_real_workers_hold_the_budget_and_hear_each_other(deployment):
    """Half of these cascades are rumors, so the model's bound alone would alert on about half."""
    cascades = [each.until(10) for each in simulate(900, seed=4)]
    deployment.send(event for each in cascades[:600] for event in each.events)
    workers = [deployment.start_worker() for _ in range(2)]

    def each_has(name, **labels):
        return lambda: all(worker.metric(name, **labels) for worker in workers)

    wait_for(each_has("rumorwatch_partitions"), "the workers to share the partitions")
    deployment.send(event for each in cascades[600:] for event in each.events)
    names = {alert.cascade_id for alert in alerts_in(deployment.drain())}
    assert 0 < len(names & {each.cascade_id for each in cascades[300:]}) <= 0.06 * 600

    def heard():
        return {
            m.partition
            for m in deployment.messages(deployment.cluster.changelog)
            if m.key[:1] == b"r"
        }

    wait_for(lambda: len(heard()) == 3, "each partition to hear the others")
    for worker in workers:
        assert worker.metric("rumorwatch_alert_threshold_info", source="feed") == 1
        assert worker.metric("rumorwatch_alert_threshold") > worker.metric(
            "rumorwatch_model_threshold"
        )
        assert worker.metric("rumorwatch_dead_letters_total") == 0


def test_a_breaking_event_is_noticed_though_it_is_spread_over_partitions(model):
    usual = feed(1000, lambda rng, _: [harmless(rng)])
    breaking = feed(
        200, lambda rng, _: [rng.uniform(0.91, 1)], every=10, start=usual[-1].time, prefix="b"
    )
    group, events = Group(miscalibrated(model), 8), usual + breaking
    for start in range(0, len(events), 40):
        group.send(events[start : start + 40])
        group.read()
        group.report()
    assert alerted(group.outputs, range(200), "b") > 0.9
