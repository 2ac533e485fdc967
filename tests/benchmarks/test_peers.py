"""Each peer's job, over stand-ins for its engine's state, against the worker's engine."""

from collections import defaultdict
from random import Random

import msgspec
import pytest

from benchmarks.firehose import firehose
from benchmarks.peers import quix_cache
from benchmarks.peers.job import CascadeLog, score
from benchmarks.peers.quix_cache import CascadeCache
from rumorwatch.core import wire
from rumorwatch.core.records import Check, Delete
from rumorwatch.model.file import LITE_MODEL, load_model
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy
from testbed.results import assert_same_results
from tests.support import START, Stream, checks_in, post, repost, spread, verdict

TEXTS = ["the bridge is closed, police say", "lunch in the park", "BREAKING: is the dam gone?"]
GONE = "officials hid the true number of victims"
CHECKPOINT_RECORDS = 150


@pytest.fixture(scope="module")
def lite():
    """It reads text, so a delete that is missed changes a score."""
    return load_model(LITE_MODEL)


def awkward_cascades():
    def reposts(cascade, first, last, **fields):
        return [repost(number, cascade, **fields) for number in range(first, last + 1)]

    def delete(cascade, event_id="root"):
        return Delete(cascade, event_id, START)

    return [
        [*reposts("late", 1, 10), post("late", text=TEXTS[0]), *reposts("late", 11, 20)],
        [delete("early"), post("early", text=GONE), *reposts("early", 1, 10)],
        [
            post("copied", text=GONE),
            *reposts("copied", 1, 12, text=GONE, parent_id="root"),
            delete("copied"),
            post("copied", text=GONE),
            *reposts("copied", 13, 20, text=GONE, parent_id="root"),
        ],
        [
            *spread(210, "full"),
            repost(211, "full", kind="reply", text=GONE),
            delete("full", "e211"),
        ],
        [*spread(5, "two posts"), post("two posts", id="other"), *reposts("two posts", 6, 10)],
        [*spread(14, "judged"), verdict("false", "judged"), *reposts("judged", 15, 20)],
        [post("unanswered", text=TEXTS[1]), verdict("non-rumor", "unanswered")],
    ]


@pytest.fixture(scope="module")
def records():
    """A firehose with repeats, and with the awkward cascades spread through it."""
    random, stream = Random(0), firehose(3000, texts=TEXTS)
    for cascade in awkward_cascades():
        places = sorted(random.sample(range(len(stream)), len(cascade)))
        for offset, (place, record) in enumerate(zip(places, cascade, strict=True)):
            stream.insert(place + offset, record)
    for place in random.sample(range(100, len(stream)), 200):
        stream.insert(place, stream[random.randrange(place)])
    return stream


class QuixState(dict):
    get_bytes, set_bytes = dict.get, dict.__setitem__


def run_quix(checkpoints, window, forgets):
    cache = CascadeCache(window, most_cascades=0 if forgets else 10**6)
    states, due = defaultdict(QuixState), []
    for messages in checkpoints:
        for key, message in messages:
            cache.take(key.encode(), message, states[key])
        due += cache.checkpoint()
    return due, [chunk for state in states.values() for chunk in state.values()]


def run_bytewax(checkpoints, window, forgets):
    logs, snapshots, due = {}, {}, []
    for messages in checkpoints:
        for key, message in messages:
            logs[key] = logs.get(key) or CascadeLog(window, snapshots.get(key))
            due += filter(None, [logs[key].take(message)])
        snapshots |= {key: logs[key].snapshot() for key, _ in messages}
        if forgets:
            logs.clear()
    return due, list(snapshots.values())


@pytest.mark.parametrize("forgets", [False, True], ids=["from memory", "from stored state"])
@pytest.mark.parametrize("run", [run_quix, run_bytewax])
def test_a_peer_gives_the_engines_checks_and_stores_no_deleted_text(
    lite, records, run, forgets, monkeypatch
):
    monkeypatch.setattr(quix_cache, "_CHUNK_MESSAGES", 3)
    messages = [(record.cascade_id, wire.encode(record)) for record in records]
    checkpoints = [
        messages[start : start + CHECKPOINT_RECORDS]
        for start in range(0, len(messages), CHECKPOINT_RECORDS)
    ]
    due, stored = run(checkpoints, lite.window, forgets)

    checks = [msgspec.json.decode(check, type=Check) for _, check in score(lite, due)]
    assert_same_results(checks, checks_in(Stream(Engine(lite, Policy())).send(records)))
    assert len(checks) > 50
    assert any(TEXTS[0].encode() in each for each in stored)
    assert not any(GONE.encode() in each for each in stored)
