import pytest

from rumorwatch.core.briefs import Brief, Excerpt, Expired
from rumorwatch.core.records import Delete
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.state.cache import PartitionState
from tests.support import DAY, START, Stream, post, repost, spread, verdict


@pytest.fixture
def stream(engine):
    (stream := Stream(engine)).send(spread(10))
    return stream


def history(stream):
    return [(r.verdict.reviewer, r.verdict.label, r.outcome) for r in stream.head().reviews]


def test_a_verdict_whose_reviewer_had_not_seen_anothers_is_refused(stream):
    first = verdict("false", time=1, reviewer="ana", expects=0)
    blind = verdict("true", time=2, reviewer="ben", expects=0)
    assert stream.send([first, blind, blind, first]) == [first]
    confirmed = verdict("true", time=3, reviewer="ben", expects=1)
    corrected = verdict("unverified", time=4, reviewer="ben", expects=0)
    assert stream.send([confirmed, corrected]) == [confirmed, corrected]
    assert [outcome for *_, outcome in history(stream)] == [
        "accepted",
        "conflict",
        *["accepted"] * 2,
    ]


def test_a_withdrawal_brings_back_what_was_in_force_with_its_grades(stream):
    key = verdict("non-rumor", time=1, sampled=True)
    stream.send([verdict("false", time=2, reviewer="ana"), key])
    stream.send([verdict("false", time=3, reviewer="ben", withdrawn=True)])
    assert stream.state.ledger.tally.judged == {"rumor": 1}, "it was not his to take back"
    stream.send([verdict("false", time=3, reviewer="ana", withdrawn=True)] * 2)
    assert (stream.head().verdict, stream.state.ledger.tally.judged["rumor"]) == (key, 0)
    assert history(stream) == [("ana", "false", "withdrawn"), (None, "non-rumor", "outranked")]


def test_a_long_history_keeps_the_verdict_in_force_and_the_datasets(stream):
    stream.send([verdict("true", time=0, sampled=True), verdict("false", time=1, reviewer="ana")])
    stream.send([verdict("true", time=n, reviewer="ben", expects=0) for n in range(2, 30)])
    assert history(stream)[:3] == [
        (None, "true", "accepted"),
        ("ana", "false", "accepted"),
        ("ben", "true", "conflict"),
    ]
    assert len(history(stream)) == 10


@pytest.mark.parametrize("batch_size", [1, 7, 1000])
def test_briefs_come_at_fixed_places_and_the_console_gets_the_whole_window(model, batch_size):
    stream, briefs, threads = Stream(Engine(model, Policy(threshold=1, stories=True))), [], {}
    stream.state = PartitionState(stream.store, cache_bytes=0, stories=True)
    reply = repost(34, kind="reply", text="Is it true?")
    records = [post(text="A claim"), *spread(33)[1:], reply, *spread(90)[35:]]
    records += [Delete("c", "root", START), Delete("c", reply.id, START), *spread(3, "short")]

    def send(some, arrival):
        stream.process(batch := stream.state.open_batch(some, [arrival] * len(some), arrival))
        briefs.extend(batch.briefs)
        threads.update({(type(each), getattr(each, "number", 0)): each for each in batch.threads})

    for start in range(0, len(records), batch_size):
        send(records[start : start + batch_size], 0)
    assert [(each.retweets, each.source.text) for each in briefs] == [
        *((retweets, "A claim") for retweets in (10, 16, 25, 38, 58, 88)),
        (90, None),
    ]
    window = [event for n in range(6) for event in threads[Excerpt, n].events]
    assert window == [each.erased() for each in records[:51]]
    assert (threads[Brief, 0].retweets, len(threads[Brief, 0].scores)) == (90, 5)
    send([], 200 * DAY)
    assert (briefs[-1], threads[Expired, 0]) == (Expired("c"), Expired("c", excerpts=6))
