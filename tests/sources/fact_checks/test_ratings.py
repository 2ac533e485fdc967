import pytest

from rumorwatch.sources.fact_checks.ratings import usual_label

RATINGS = {
    "false": [
        *("FALSE", "pants-on-fire", "Mostly_False", "#FAKE", "❌ Falso", "YANLIŞ", "錯誤"),
        *("Größtenteils falsch", "Not true", "False. The video is from 2019."),
    ],
    "true": ["True", "Mostly true", "Vrai."],
    "non-rumor": ["non-rumor"],
    "unverified": [
        "Half true",
        "Partly false",
        "Satire",
        "True, but",
        "Teilweise falsch",
        "部分錯誤",
    ],
    None: ["Not false", "False?", "True or false", "False, but partly true", "0", "1", "5/5", "-"],
}


@pytest.mark.parametrize("label", RATINGS)
def test_only_a_plain_ruling_is_false(label):
    assert {rating: usual_label(rating) for rating in RATINGS[label]} == dict.fromkeys(
        RATINGS[label], label
    )
