"""The store, on records made by hand."""

import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from msgspec.structs import replace

from rumorwatch.console import draws, judging, rows
from rumorwatch.console.detail import describe
from rumorwatch.console.replies import threaded
from rumorwatch.console.store import lists, scrubbing, search, writing
from rumorwatch.console.store.reading import entries, named, pack_events
from rumorwatch.console.store.writing import open_store
from rumorwatch.core.briefs import Brief, Excerpt, Expired
from rumorwatch.core.records import Alert, Beat, Evidence, Resemblance, Verdict
from rumorwatch.core.stories import Desk, Dropped, Flag, Inherited, Placement, Story
from rumorwatch.stream.reviews import Settled, settle
from testbed.waiting import wait_for
from tests.console.support import nonsense
from tests.support import DAY, START, post, repost


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "console.sqlite") as opened:
        yield opened


def brief(name, text="words", alerts=True, arrival=START, label=None, **fields):
    alert = Alert(name, name, 10, 10, 0.9, 0.5, "model") if alerts else None
    verdict = label and Verdict(name, label, arrival, reviewer="ana")
    source = post(name, text=text, **fields)
    return Brief(name, 10, START + 10, arrival, source, [(10, 0.9)], alert, verdict)


def listed(store, now=START, **asked):
    with store.reading() as sql:
        return [row["id"] for row in rows.listed(sql, rows.Listing(**asked), now)]


def queued(store):
    with store.reading() as sql:
        return [each.brief.cascade_id for each in entries(sql, lists.queued(sql, "priority", 9999))]


def test_records_give_the_same_rows_in_any_order_and_twice(tmp_path):
    records = [
        *(brief(name) for name in ("a", "b", "unplaced")),
        *(Placement(name, "a") for name in "ab"),
        Story("a", "b", 2, 13),
        Excerpt("b", 0, [repost(1, "b", kind="reply", text="A reply")]),
    ]
    for seed in range(5):
        with open_store(tmp_path / f"{seed}") as store:
            for record in Random(seed).sample(records * 2, 2 * len(records)):
                store.apply([record])
            assert queued(store) == ["b", "unplaced"]
            with store.reading() as sql:
                shown = describe(sql, *named(sql, ["b"]), 9)
            assert (shown["story"]["retweets"], len(shown["replies"])) == (20, 1)
            gone = [Dropped("story", "a"), *map(Expired, ("a", "b", "unplaced"))]
            gone += [Dropped("placement", name) for name in "ab"]
            for record in Random(seed).sample(gone, len(gone)):
                store.apply([record])
            with store.reading() as sql:
                for table in ("cascades", "stories", "excerpts", "words('words')"):
                    assert sql.execute(f"SELECT 1 FROM {table}").fetchall() == []


@pytest.mark.parametrize(
    ("label", "is_sure", "comes_back"),
    [("true", False, True), ("true", True, False), ("false", False, False)],
)
def test_a_judged_story_comes_back_only_with_a_new_turn(store, label, is_sure, comes_back):
    store.apply([brief("a"), brief("b"), *(Placement(name, "a") for name in "abc")])
    store.apply([brief("a", label=label, arrival=START + 1), brief("b", arrival=START + 2)])
    assert queued(store) == []
    placement = Placement("c", "a", inherited=Inherited("a", label, is_sure))
    store.apply([brief("c", arrival=START + 3), placement])
    assert queued(store) == ["c"] * comes_back


def test_a_story_has_one_row_and_a_drawn_post_does_not_settle_its_alerts(store):
    names = [f"c{number}" for number in range(100)]
    store.apply(brief(name, alerts=number < 10) for number, name in enumerate(names))
    store.apply(Placement(name, f"story {name[-1]}") for name in names)
    assert sorted(name[-1] for name in listed(store)) == [*"0123456789"]
    for name, sampled in (("c10", True), ("c11", False)):
        judged = brief(name, alerts=False, label="non-rumor", arrival=START + 1)
        judged.verdict.sampled = sampled
        store.apply([judged])
    assert {"c0", "c1"} & set(queued(store)) == {"c0"}


def test_a_debunked_claim_is_back_only_if_it_has_spread_since(store):
    flagged = Placement("b", "a", flag=Flag("b", "a", 10, judged="a"))
    store.apply([brief("b", alerts=False), brief("a", label="false", arrival=START + 1), flagged])
    assert listed(store, view="back") == []
    store.apply([brief("b", alerts=False, arrival=START + 2)])
    assert listed(store, view="back") == ["b"]


def test_only_what_is_spreading_now_has_a_speed(store):
    now = time.time()
    speeds = {"slow": (50, now), "fast": (900, now - 3600), "years ago": (9000, START)}
    for name, (speed, when) in speeds.items():
        story = Story(name, name, speed=speed, time=when, arrival=now)
        store.apply([brief(name, alerts=False, arrival=now), story])
    assert listed(store, now, view="spreading") == ["fast", "slow"]
    with store.reading() as sql:
        assert [rows.row(each, now)["speed"] for each in named(sql, [*speeds])] == [50, 331.1, 0]


@pytest.mark.parametrize("common_from", [0, 1000])
def test_search_reads_whole_posts_in_any_script(store, monkeypatch, common_from):
    monkeypatch.setattr(search, "_COMMON_FROM", common_from)
    long = brief("long", f"{nonsense(1, 900)} Vacinação Q&amp;A", handle="ana.example")
    store.apply(
        [long, brief("at://zh/1", "北桥已经倒塌了", alerts=False), brief("hi", "यह अफवाह है")]
    )
    for words in (
        "vacinacao",
        "VACIN",
        "vacinaç",
        "ana.exa",
        "q&a",
        "@ana.example vacin",
        '"Vacinação"',
    ):
        assert listed(store, search=words) == ["long"], words
    assert listed(store, search="倒塌") == listed(store, search="at://zh/1") == ["at://zh/1"]
    assert listed(store, search="अफवाह") == ["hi"]
    for words in ("塌倒", "amp", "yes", '" OR (', "* NEAR(a\0b)", "post:"):
        assert listed(store, search=words) == [], words


def test_a_new_beat_takes_effect_on_what_is_there(store, monkeypatch):
    monkeypatch.setattr(writing, "_SORTED_AT_ONCE", 3)
    store.apply([brief(f"c{n}", "ferry" if n % 4 else "vaccines") for n in range(10)])
    store.apply([Desk(Beat(1, keywords=["vaccin"]), 20, 0, 0, 0), brief("later", "ferry")])
    wait_for(lambda: sorted(queued(store)) == ["c0", "c4", "c8"], "the older cascades")
    assert set(listed(store)) == {"c0", "c4", "c8"}, "draws keep to the beat too"
    assert len(listed(store, view="all")) == 11


def test_deleted_text_leaves_the_bytes_of_every_file(store, tmp_path, monkeypatch):
    names = [f"c{number}" for number in Random(0).sample(range(1500), 1500)]
    briefs = {
        name: brief(name, nonsense(name, 5 + len(name) * int(name[1:]) % 40)) for name in names
    }
    replies = {name: repost(1, name, kind="reply", text=nonsense(f"{name}!")) for name in names}
    for start in range(0, len(names), 100):
        some = names[start : start + 100]
        store.apply([briefs[n] for n in some] + [Excerpt(n, 0, [replies[n]]) for n in some])
        store.apply(replace(briefs[n], scores=[(10, 0.9)] * 20) for n in some[::2])
    deleted, expired, kept = names[::3], names[1::3], names[2::3]
    store.apply(replace(briefs[name], source=briefs[name].source.erased()) for name in deleted)
    store.apply(Excerpt(name, 0, [replies[name].erased()]) for name in deleted)
    store.apply(map(Expired, expired))
    monkeypatch.setattr(scrubbing, "PURGE_SECONDS", 0)
    scrubbing.scrub(store)

    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    runs = {content[start : start + 7] for start in range(len(content))}

    def is_held(name):
        return any(word.encode() in runs for word in briefs[name].source.text.split())

    assert [name for name in deleted + expired if is_held(name)] == []
    assert all(map(is_held, kept))
    assert [name for name in deleted + expired if pack_events([replies[name]]) in content] == []
    assert pack_events([replies[kept[0]]]) in content
    with store.reading() as sql:  # The index leaves out the letters that two words start with.
        index = b"".join(block for (block,) in sql.execute("SELECT block FROM words_data"))
    endings = [briefs[name].source.text[2:7].encode() for name in deleted + expired]
    assert sum(ending in index for ending in endings) < 20, "by chance alone"


def test_the_file_can_be_cleared_while_it_is_being_read(store):
    with ThreadPoolExecutor(2) as pool:
        reads = [pool.submit(queued, store) for _ in range(200)]
        while not reads[-1].done():
            store.clear()
            time.sleep(0.002)
    assert [read.result() for read in reads] == [[]] * 200


def test_a_damaged_file_is_made_anew(tmp_path):
    (tmp_path / "file").write_bytes(b"not a database" * 100)
    with open_store(tmp_path / "file") as store:
        store.apply([brief("a")])
        assert queued(store) == ["a"]


def test_working_down_the_queue_gives_a_fair_sample(store):
    """A third of the cascades alert, so that the draw often meets one that is already judged."""
    briefs = {f"c{n}": brief(f"c{n}", alerts=n % 3 == 0) for n in range(900)}
    store.apply([*briefs.values(), brief("old", arrival=START - 3 * DAY, alerts=False)])
    shown = 0
    while True:
        with store.reading() as sql:
            if not (top := rows.listed(sql, rows.Listing(limit=1), START)):
                break
            asked = judging.Judgement(top[0]["id"], "false", ticket=top[0]["ticket"])
            verdicts = judging.verdicts_for(sql, *named(sql, [asked.cascade_id]), asked, "ana", 2e9)
        shown += 1
        for verdict in verdicts:
            own = briefs[verdict.cascade_id]
            own.verdict, own.reviews = settle(Settled(own.verdict, own.reviews), verdict)
            store.apply([own])

    sample = [name for name, each in briefs.items() if each.verdict and each.verdict.sampled]
    by_lot = sorted(briefs, key=draws.stable_hash)
    assert set(sample) == set(by_lot[: len(sample)]), "the lowest lots, whether or not they alerted"
    joined = [name for name in sample if len(briefs[name].reviews) == 2]
    assert len(sample) - len(joined) == pytest.approx(shown / 5, abs=1)

    own = briefs[joined[0]]
    assert len(judging.history(own)) == 1
    state = Settled(own.verdict, own.reviews)
    for withdrawal in judging.withdrawals(own, "ana", 2e9, 2e9):
        state = settle(state, withdrawal)
    assert state.verdict is None, "one undo takes back both copies"


@pytest.mark.parametrize(("resembled", "text"), [("c", None), ("other", "Its words")])
def test_a_cascade_resembles_the_text_of_another_and_never_itself(store, resembled, text):
    own = brief("replay:r:c")
    own.alert.evidence = Evidence({}, {}, Resemblance(resembled, "false", 0.9))
    store.apply([own, brief("replay:r:other", "Its words")])
    with store.reading() as sql:
        shown = describe(sql, *named(sql, [own.cascade_id]), 1)
    assert (shown["resembled_text"], bool(shown["alert"].evidence.resembles)) == (text, bool(text))


def test_replies_are_threaded_with_doubts_first():
    def reply(number, text, parent):
        return repost(number, kind="reply", text=text, parent_id=parent)

    events = [
        reply(1, "Awful", "root"),
        reply(2, "Stay safe", "root"),
        repost(3, parent_id="e2", text="Stay safe"),
        reply(4, "Thanks", "e2"),
        reply(5, "This is FAKE", "e3"),
        reply(6, "Source?", "root"),
        reply(7, "One of a cycle", "e8"),
        reply(8, "The other", "e7"),
    ]
    shown = threaded([post(text="Post"), *events])
    assert shown[0]["answers"] == "Stay safe"
    assert [(each["depth"], each["text"]) for each in shown] == [
        (0, "This is FAKE"),
        (0, "Source?"),
        (0, "Awful"),
        (0, "Stay safe"),
        (1, "Thanks"),
        (0, "One of a cycle"),
        (1, "The other"),
    ]
