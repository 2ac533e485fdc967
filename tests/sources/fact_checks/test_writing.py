import csv
import io
import json

import pytest

from rumorwatch.sources.fact_checks.reading import read_fact_checks
from rumorwatch.sources.fact_checks.writing import JudgedPost, as_claim_review, as_csv
from tests.support import post, verdict

LONG_ID, PAGE = "1380000000000000123", "https://desk.example/a"
TEXTS = ["=1+1", "@ana said;=1", "'-1 degrees", 'Two\n"lines", 桥', "</script>", "'Tis & was"]


def judged(text, label="false", **fields):
    given = verdict(label, LONG_ID, 1_768_867_200, reviewer="ana", url=PAGE, **fields)
    return JudgedPost(given, post(text=text, url="https://p.example/1", handle="bo"), "s1")


@pytest.mark.parametrize("write", [as_csv, as_claim_review])
def test_an_export_is_read_back_as_fact_checks(tmp_path, write):
    labels = ["false", "true", "non-rumor", "rumor", "unverified", "false"]
    posts = [*map(judged, TEXTS, labels), judged("Taken back", withdrawn=True)]
    (path := tmp_path / "out").write_bytes(write(posts).encode())
    found = read_fact_checks(path, lambda *why: pytest.fail(str(why)))
    assert [(each.claim, each.label) for each in found] == list(zip(TEXTS, labels, strict=True))
    assert {(each.publisher, each.url, each.time) for each in found} == {
        ("ana", PAGE, 1_768_867_200)
    }


def test_a_spreadsheet_takes_every_cell_as_text():
    text = as_csv([judged("=1+1", note="\t+cmd"), judged("a;=1")])
    first, _ = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert (first["cascade_id"], first["claim"], first["note"]) == (
        f"'{LONG_ID}",
        "'=1+1",
        "'\t+cmd",
    )
    assert '"a;=1"' in text


def test_a_review_is_of_the_post_and_needs_its_text():
    text = as_claim_review([judged("</script>", note="Why"), judged(None)])
    (item,) = json.loads(text)["dataFeedElement"]
    (review,) = item["item"]
    assert "<" not in text
    assert review["reviewRating"]["ratingExplanation"] == "Why"
    assert review["itemReviewed"]["appearance"]["url"] == "https://p.example/1"
