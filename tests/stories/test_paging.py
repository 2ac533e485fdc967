from random import Random

import pytest
from msgspec.structs import replace

from rumorwatch.core.records import Beat, PageLimit
from rumorwatch.stories.beat import coverage
from tests.stories.support import BRIDGE, WOLF, Stage, brief, debunk
from tests.support import DAY, START, post


def unique(number):
    rng = Random(number)
    return " ".join(f"{rng.getrandbits(24):x}x" for _ in range(4))


def test_fifty_posts_of_a_claim_page_once_until_their_verdict():
    stage = Stage().send(*(brief(str(n), f"{WOLF} {n % 2 * '!'}") for n in range(50)))
    stage.send(brief("7", WOLF, label="non-rumor"), now=START + 600)
    first, last = stage.pages
    assert (first.cascade_id, first.alert.score, first.ended) == ("0", 0.9, None)
    assert last == replace(first, ended=START + 600, verdict="non-rumor")


def test_a_cleared_cascade_and_its_copies_never_page():
    stage = Stage().send(brief("a", WOLF, score=0.1, label="non-rumor"), debunk(WOLF))
    stage.send(brief("a", WOLF, 20, score=0.99, label="non-rumor"), brief("copy", WOLF))
    assert (stage.pages, stage.flags) == ([], [])


def test_each_days_pages_go_to_its_top_stories_as_they_come():
    stage, rng, reach = Stage(), Random(0), {}
    for number in range(900):
        now, name = START + number * DAY / 300, str(number)
        reach[name] = int(10 * rng.paretovariate(1))
        stage.send(brief(name, unique(number), reach[name], now=now), now=now)
    times = [page.raised for page in stage.pages]
    assert max(sum(at <= other < at + DAY for other in times) for at in times) == 16
    later = [reach[name] for name in stage.paged() if int(name) >= 300]
    assert len(later) >= 24
    assert min(later) > sorted(reach.values())[750]


def test_a_debunked_claim_pages_when_others_cannot_and_again_when_it_is_back():
    stage = Stage().send(PageLimit(5), debunk(WOLF))
    stage.send(*(brief(str(n), unique(n), 100 + n) for n in range(20)))
    stage.send(brief("wolf", WOLF, score=0.1), brief("copy", WOLF, score=0.1))
    assert stage.paged() == ["0", "1", "2", "wolf"]
    assert stage.story_of("wolf").priority > stage.story_of("19").priority
    later = START + 3 * DAY
    stage.send(brief("back", WOLF, score=0.1, now=later), brief("more", WOLF, now=later), now=later)
    assert stage.paged()[4:] == ["back"]


def test_an_old_alert_does_not_page_when_it_is_first_briefed():
    assert Stage().send(brief("a", WOLF), now=START + 2 * DAY).pages == []


def test_the_beat_limits_pages_and_not_stories():
    stage = Stage().send(Beat(keywords=["zoo"]), brief("a", BRIDGE), brief("b", WOLF))
    assert (stage.paged(), stage.groups()) == (["b"], [["a"], ["b"]])


@pytest.mark.parametrize(
    ("fields", "is_covered"),
    [
        ({"text": "New VACCINES!", "lang": "pt-BR"}, True),
        ({"text": "新しいワクチンが来た"}, True),
        ({"text": "the north  bridge"}, True),
        ({"text": "antivaccine"}, False),
        ({"text": "vaccine", "lang": "de"}, False),
        ({"text": "vaccine", "handle": "Satire.example"}, False),
        ({"text": "vaccine", "user_id": "did:plc:1"}, False),
        ({}, False),
    ],
)
def test_a_beat_has_languages_keywords_and_accounts_to_leave_out(fields, is_covered):
    beat = Beat(
        0, ["PT", "ja"], ["vaccin", "ワクチン", "North Bridge"], ["@satire.example", "did:plc:1"]
    )
    assert coverage(beat)(post(**fields)) is is_covered
    assert coverage(Beat())(post(**fields))
