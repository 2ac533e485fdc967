from random import Random

import pytest
from msgspec import msgpack
from msgspec.structs import replace

from rumorwatch.core.briefs import Expired
from rumorwatch.core.records import Detach, Merge
from rumorwatch.core.stories import Inherited
from rumorwatch.model.file import load_model
from rumorwatch.stories import index
from rumorwatch.stories.gist import encoders_of
from tests.stories.support import BRIDGE, TEA, WOLF, Stage, brief, debunk
from tests.support import START, verdict


def test_posts_of_one_claim_make_one_story_with_their_totals():
    stage = Stage().send(
        brief("a", f"{BRIDGE}!", score=0.5),
        brief("tea", TEA),
        brief("b", f"BREAKING: {BRIDGE} https://t.co/x", score=0.95),
        brief("c", "The north bridge has collapsed into the river, a barge hit it", 30),
    )
    stage.send(brief("a", f"{BRIDGE}!", 45, score=0.5))
    assert stage.groups() == [["a", "b", "c"], ["tea"]]
    story = stage.story_of("c")
    assert (story.story, story.headline, story.retweets) == ("a", "b", 85)
    assert (story.score, story.alerts) == (0.95, 2)
    assert story.speed == pytest.approx(85, rel=0.02)


def test_a_shared_article_or_a_quote_joins_posts_but_a_front_page_does_not():
    stage = Stage().send(
        brief("a", WOLF, links=["https://www.news.example/wolf/?utm_source=x"], url="https://p/a"),
        brief("b", "Look: http://news.example/wolf"),
        brief("quote", "Can you believe this", links=["https://p/a"]),
        brief("c", TEA, links=["https://news.example/"]),
        brief("d", BRIDGE, links=["https://news.example"]),
    )
    assert stage.groups() == [["a", "b", "quote"], ["c"], ["d"]]


def test_posts_with_no_text_and_posts_of_other_replays_stay_apart():
    names = ["replay:1:a", "replay:2:a", "live", "replay:1:b"]
    stage = Stage().send(*(brief(name, WOLF) for name in names), brief("x", None), brief("y", None))
    assert stage.groups() == [["live"], ["replay:1:a", "replay:1:b"], ["replay:2:a"], ["x"], ["y"]]


def test_a_source_post_that_comes_late_finds_its_story():
    stage = Stage().send(brief("a", WOLF), replace(brief("b", None, score=0.5), source=None))
    assert stage.send(brief("b", WOLF)).groups() == [["a", "b"]]


def test_with_the_encoders_a_story_and_its_verdict_cross_languages(encoder):
    stage = Stage(encoders_of(load_model())).send(
        brief("en", "A wolf has escaped from the city zoo", label="false"),
        brief("es", "Un lobo se ha escapado del zoológico de la ciudad"),
        brief("denial", "Ningún lobo se ha escapado del zoológico de la ciudad"),
        brief("ja", "市の動物園からオオカミが逃げ出した"),
        brief("tea", "Di un paseo precioso con mi perro esta mañana, y ahora toca un té"),
    )
    assert {"en", "es", "ja"} <= set(stage.groups()[0])
    assert stage.groups()[-1] == ["tea"]
    assert "es" in (flagged := {flag.cascade_id for flag in stage.flags})
    assert "denial" not in flagged


def test_a_merge_and_a_removal_stick():
    stage = Stage().send(
        *(brief(n, t) for n, t in zip("abcd", [WOLF, WOLF, WOLF, TEA], strict=True))
    )
    stage.send(Merge("d", "a", 0), Detach("a", 0))
    assert stage.groups() == [["a"], ["b", "c", "d"]]
    stage.restart()
    stage.send(brief("a", WOLF, 99), brief("e", WOLF), Merge("nothing", "a", 0))
    assert stage.placements["a"].story != stage.placements["d"].story == "a"
    assert stage.stories["a"].headline == "b"


@pytest.mark.parametrize(
    "other",
    [
        BRIDGE.replace("has collapsed", "has not collapsed"),
        BRIDGE.replace("north", "south"),
        BRIDGE.replace("barge", "plane"),
        f"FAKE: {BRIDGE}",
        f"Police deny this. {BRIDGE}",
        f"No, {BRIDGE}",
        "Engineers say the north bridge will be rebuilt after a barge hit it, the river is shut",
    ],
)
def test_a_verdict_covers_copies_but_not_a_denial_or_another_claim(other):
    stage = Stage().send(brief("a", BRIDGE), brief("copy", f"Wow. {BRIDGE}"), brief("other", other))
    stage.send(brief("a", BRIDGE, label="false"), brief("later", BRIDGE.upper(), score=0.1))
    assert len(stage.groups()) == 1
    assert (stage.stories["a"].label, stage.stories["a"].flags) == ("false", 2)
    inherited = {name: each.inherited for name, each in stage.placements.items()}
    sure, suggested = Inherited("a", "false", True), Inherited("a", "false", False)
    assert inherited == {"a": None, "copy": sure, "other": suggested, "later": sure}
    flag = stage.flags[-1]
    assert (flag.cascade_id, flag.claim) == ("later", BRIDGE.lower())
    assert (flag.publisher, flag.url) == ("ana", "https://desk.example/1")


def test_a_verdict_that_is_withdrawn_or_disputed_or_a_datasets_covers_nothing():
    stage = Stage().send(brief("a", WOLF, label="false"), brief("b", WOLF), brief("c", WOLF))
    assert stage.placements["c"].flag
    stage.send(brief("b", WOLF, label="true"))
    assert not stage.placements["c"].inherited.sure
    stage.send(brief("a", WOLF), replace(brief("b", WOLF), verdict=verdict("false", sampled=True)))
    assert (stage.placements["c"].inherited, stage.placements["c"].flag) == (None, None)
    assert (stage.stories["a"].label, stage.stories["a"].flags) == (None, 0)


def test_a_debunked_claim_is_flagged_whatever_its_score_and_whichever_came_first():
    stage = Stage().send(
        brief("early", f"OMG {WOLF}", score=0.1), debunk(WOLF), debunk(BRIDGE, "f2", "true")
    )
    stage.send(
        brief("late", f"{WOLF}, keep your kids in", score=0.1),
        brief("debunker", WOLF, links=["https://c.example/f1"]),
        brief("denial", "No wolf escaped from the city zoo, and none is loose near the school"),
        brief("true", BRIDGE),
        brief("tea", TEA),
    )
    flags = [(flag.cascade_id, flag.claim, flag.publisher, flag.url) for flag in stage.flags]
    assert flags == [(name, WOLF, "Checkers", "https://c.example/f1") for name in ("early", "late")]
    assert [(m.id, m.sure) for m in stage.story_of("true").fact_checks] == [("f2", True)]
    assert [(m.id, m.sure) for m in stage.placements["denial"].matches] == [("f1", False)]
    assert stage.placements["tea"].matches == []

    stage.send(debunk(WOLF, withdrawn=True))
    assert not [each for each in stage.placements.values() if each.flag]
    assert (stage.story_of("late").fact_checks, stage.engine.desk.fact_checks) == ([], 1)


def test_a_deleted_post_leaves_the_state_and_what_it_was_sure_of_stays():
    stage = Stage().send(brief("a", f"{WOLF} secretword", label="false"), brief("b", WOLF))
    stage.send(brief("a", None, label="false"), brief("b", WOLF, 20))
    assert not [value for value in stage.store.values() if b"secretword" in value]
    assert (stage.stories["a"].headline, stage.placements["b"].inherited.sure) == ("b", True)
    stage.send(Expired("a"), Expired("b"))
    assert (list(stage.store), stage.stories, stage.placements) == ([b"sl"], {}, {})


def test_the_oldest_cascades_make_room_but_judged_ones_stay():
    stage = Stage(most_cascades=3)
    stage.send(brief("judged", WOLF, label="false"), *(brief(str(n), BRIDGE) for n in range(5)))
    assert stage.groups() == [["3", "4"], ["judged"]]
    assert stage.story_of("4").retweets == 20


def decoded(store):
    return {key: value and msgpack.decode(value) for key, value in store.items()}


def test_neither_batching_nor_a_restart_changes_a_result(monkeypatch):
    monkeypatch.setattr(index, "_CHANGES_TO_MERGE", 17)
    monkeypatch.setattr(index, "_POSTINGS_TO_READ", 25)
    rng, words = Random(0), f"{BRIDGE} {WOLF} {TEA}".split()
    claims = [rng.sample(words, 9) for _ in range(12)]
    records = []
    for _ in range(400):
        text, (one, other) = " ".join(rng.sample(rng.choice(claims), 7)), rng.sample(range(150), 2)
        label = rng.choice([None] * 9 + ["false", "non-rumor"])
        choices = {
            20: brief(str(one), text, rng.randrange(99), rng.random(), label, START),
            1: debunk(text, str(one % 9)),
            2: Expired(str(one)),
            1.1: Merge(str(one), str(other), 0),
            1.2: Detach(str(one), 0),
        }
        records += rng.choices(list(choices.values()), list(choices))
    whole, stepwise = Stage(most_cascades=80).send(*records), Stage(most_cascades=80)
    for number, record in enumerate(records):
        stepwise.send(record)
        if number % 40 == 0:
            stepwise.restart()
    assert 5 < len(whole.groups()) == whole.engine.desk.stories < 70
    assert decoded(stepwise.store) == decoded(whole.store)
    assert (stepwise.stories, stepwise.placements) == (whole.stories, whole.placements)
    assert (stepwise.flags, stepwise.pages) == (whole.flags, whole.pages)
    assert whole.flags
