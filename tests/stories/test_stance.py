import pytest

from rumorwatch.stories.stance import differ


@pytest.mark.parametrize(
    ("post", "claim"),
    [
        ("the bridge hasn't closed", "the bridge has closed"),
        ("the bridge has reopened, what a relief for all of us", "the bridge has closed"),
        ("the airport has closed", "the bridge has closed"),
        ("the bridge has closed? that is a hoax", "the bridge has closed"),
        ("12 dead as gunmen storm the office, witnesses say", "ten dead after gunmen storm office"),
        ("die brücke ist nicht gesperrt", "the bridge has closed"),
        ("hay 12 muertos", "there are 10 dead"),
        ("橋は閉鎖されていない", "橋は閉鎖されている"),
        ("警方辟谣:大桥已经关闭", "大桥已经关闭"),
    ],
)
def test_a_denial_or_another_detail_is_a_difference(post, claim):
    assert differ(post, claim)
    assert differ(claim, post)


@pytest.mark.parametrize(
    ("post", "claim"),
    [
        ("breaking: the bridge is closed! i can't believe it", "the bridge has closed"),
        ("1,000 people are trapped on the north bridge", "1000 people trapped on north bridge"),
        ("wow, the mayor did not pay his taxes", "the mayor did not pay taxes"),
        ("el puente ha cerrado", "the bridge has closed"),
    ],
)
def test_a_retelling_is_not(post, claim):
    assert not differ(post, claim)
