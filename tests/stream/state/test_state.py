import tracemalloc
from dataclasses import replace

import msgspec
import pytest

from rumorwatch.core import wire
from rumorwatch.core.records import Delete, Profile
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.state import layout
from rumorwatch.stream.state.store import DamagedStateError, MemoryStore
from testbed.results import assert_same_results
from tests.support import (
    DAY,
    START,
    Stream,
    alerts_in,
    checks_in,
    post,
    records_of,
    repost,
    spread,
    verdict,
)


@pytest.fixture
def stream(model):
    return Stream(Engine(model, Policy(threshold=0)))


def test_results_are_the_same_with_no_cache(engine, recordings):
    records = records_of(recordings)
    uncached = Stream(engine, cache_bytes=0).send(records, batch_size=13)
    assert_same_results(uncached, Stream(engine).send(records), 1e-5)


def test_writes_grow_in_proportion_to_the_cascade(engine):
    written = []
    for retweets in (500, 5000):
        stream = Stream(engine)
        stream.send(spread(retweets), batch_size=1)
        written.append(stream.written_bytes)
    assert written[1] < 11 * written[0]


def test_a_post_that_nobody_answers_is_one_write_and_stays_out_of_the_cache(stream):
    batch = stream.state.open_batch([post(text="hello")], [0])
    stream.process(batch)
    assert (batch.cascades, list(stream.state._cache)) == ({}, [])
    assert sorted(stream.store) == [b"hc", layout.LEDGER_KEY]
    assert stream.state.view.cascade("c").events == [post(text="hello")]
    assert [check.retweets for check in checks_in(stream.send(spread(10)))] == [10]


def test_no_value_is_too_large_for_kafka(stream):
    stream.send([post(), *(repost(n, kind="reply", text="é" * 250_000) for n in range(1, 9))])
    assert max(map(len, stream.store.values())) < 900_000


def test_text_and_profiles_past_the_window_are_not_kept(stream):
    late = repost(51, kind="reply", text="unread words", profile=Profile(followers=1))
    stream.send([*spread(49), repost(50, kind="reply", text="read words"), late])
    stored = b"".join(stream.store.values())
    assert b"read words" in stored
    assert b"unread words" not in stored
    assert b"followers" not in stored


def test_an_unchecked_cascade_goes_after_seven_idle_days(stream):
    stream.send(spread(9), arrival=0)
    stream.wait_until(7 * DAY - 1)
    assert (stream.head().retweets, stream.state.ledger.live_cascades) == (9, 1)
    stream.wait_until(8 * DAY)
    assert (list(stream.store), stream.state.ledger.live_cascades) == ([layout.LEDGER_KEY], 0)


def test_expiry_ignores_the_events_own_times(stream):
    events = [post(), *(repost(n, time=START + n * 400 * DAY) for n in range(1, 11))]
    assert len(checks_in(stream.send(events, batch_size=1))) == 1


def test_a_checked_cascade_keeps_its_window_for_a_late_verdict_and_then_goes(stream):
    stream.send(spread(3000), batch_size=100)
    whole = sum(map(len, stream.store.values()))
    stream.wait_until(8 * DAY)
    assert sum(map(len, stream.store.values())) < whole / 3
    assert (stream.head().retweets, stream.state.ledger.live_cascades) == (3000, 0)
    stream.send([verdict("false")], arrival=90 * DAY)
    assert stream.state.ledger.tally.graded(50) == 1
    stream.wait_until(98 * DAY)
    assert list(stream.store) == [layout.LEDGER_KEY]


def test_a_revived_cascade_goes_on_counting_and_cannot_alert_twice(stream):
    assert len(alerts_in(stream.send(spread(15)))) == 1
    outputs = Stream(stream.engine, stream.store).send(spread(20), arrival=30 * DAY)
    assert [check.retweets for check in checks_in(outputs)] == [20]
    assert not alerts_in(outputs)


def test_expiry_within_a_batch_is_the_same_as_between_batches(stream):
    records = [*spread(5), *(repost(n) for n in range(6, 16))]
    batch = stream.state.open_batch(records, [0] * 6 + [8 * DAY] * 10)
    stream.engine.process([batch])
    apart = Stream(stream.engine)
    apart.send(records[:6])
    apart.wait_until(7.5 * DAY)
    assert_same_results(batch.outputs, apart.send(records[6:], arrival=8 * DAY), 0)


def test_a_sweep_reaches_every_cascade_in_steps(stream):
    stream.send([post(f"c{n}") for n in range(2500)])
    for _ in range(3):
        stream.wait_until(8 * DAY)
    assert list(stream.store) == [layout.LEDGER_KEY]


def test_a_missing_chunk_is_reported(stream):
    stream.send(spread(200))
    del stream.store[layout.chunk_key(layout.WINDOW_PREFIX, "c", 0)]
    with pytest.raises(DamagedStateError):
        Stream(stream.engine, stream.store).send([repost(201)])


def test_state_from_a_newer_release_is_refused(engine):
    store = MemoryStore({layout.LEDGER_KEY: msgspec.msgpack.encode({"format": 99, "clock": "?"})})
    with pytest.raises(RumorwatchError, match=r"format 99.*upgrade"):
        Stream(engine, store)


@pytest.mark.parametrize("cache_bytes", [0, 10**9])
def test_repeats_are_dropped_past_the_node_limit(engine, monkeypatch, cache_bytes):
    monkeypatch.setattr(layout, "MAX_NODES", 700)
    stream = Stream(engine, cache_bytes=cache_bytes)
    stream.send(spread(2000) * 2, batch_size=333)
    whole = stream.state.view.cascade("c")
    assert (whole.retweets, whole.events) == (2000, spread(699))


@pytest.mark.parametrize(("retweets", "cascades"), [(1, 200), (45, 10), (5000, 2)])
def test_the_cache_knows_its_size_within_a_factor_of_two(engine, retweets, cascades):
    lines = [wire.encode(e) for name in range(cascades) for e in spread(retweets, str(name))]
    stream = Stream(engine)
    tracemalloc.start()
    stream.send(map(wire.decode, lines))
    estimate, with_cache = 10**9 - stream.state._free_bytes, tracemalloc.get_traced_memory()[0]
    del stream.state
    measured = with_cache - tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert measured / 2 < estimate < measured * 2
    assert measured / cascades < 100_000, "retweets past the window take only their hashes"


def test_a_cascade_that_outgrew_a_window_is_not_checked_under_a_wider_one(model):
    stream = Stream(Engine(replace(model, window=20), Policy()), cache_bytes=0)
    stream.send([*spread(25, "outgrown"), *spread(20, "full")])
    stream.engine = Engine(model, Policy())
    outputs = stream.send(
        [*spread(30, "outgrown"), *spread(30, "full"), verdict("true", "outgrown")]
    )
    assert [check.id for check in checks_in(outputs)] == ["full:30"]
    assert stream.state.view.cascade("outgrown").events == spread(30, "outgrown")


def test_a_full_window_leaves_memory_and_still_knows_its_events(engine):
    stream = Stream(engine, cache_bytes=10_000)
    stream.send([post(text="secret"), *spread(60)[1:]])
    assert stream.state._cache["c"].tracked.cascade.events == []
    stream.send([repost(3), repost(55), repost(61), post()])
    stream.send([post(id="another source")])
    stream.send([Delete("c", "root", START)])
    stream.wait_until(8 * DAY)
    stream.send([repost(4), repost(62)], arrival=9 * DAY)
    assert (stream.head().retweets, len(stream.rejected)) == (62, 1)
    assert stream.state.ledger.live_cascades == 1
    assert not any(b"secret" in value for value in stream.store.values())
    assert stream.state.view.cascade("c").kept_retweets == 51


@pytest.mark.parametrize("cache_bytes", [0, 10_000, 10**9])
@pytest.mark.parametrize("swept", [False, True])
def test_a_file_that_is_sent_again_after_a_week_changes_nothing(engine, cache_bytes, swept):
    stream = Stream(engine, cache_bytes=cache_bytes)
    stream.send(spread(496))
    for week in (1, 2):
        if swept:
            stream.wait_until(week * 8 * DAY)
        assert not stream.send(spread(496 + week - 1), arrival=week * 8 * DAY, batch_size=99)
        stream.send([repost(496 + week)], arrival=week * 8 * DAY)
        assert stream.head().retweets == 496 + week
        stream = Stream(engine, stream.store, cache_bytes)


def test_swept_cascades_come_in_order_whichever_are_cached(engine):
    names, stream = list("abcdefgh"), Stream(engine)
    stream.send([event for name in names for event in spread(2, name)])
    del stream.state._cache["a"], stream.state._cache["e"]
    assert list(stream.state.open_batch([], [], START + 99 * DAY).cascades) == names


def test_small_cascades_do_not_fill_the_cache(engine):
    stream = Stream(engine, cache_bytes=200_000)
    stream.send([event for n in range(30) for event in spread(1, f"c{n}")])
    assert (len(stream.state._cache), stream.state.ledger.live_cascades) == (10, 30)
