import gzip
import json

import pytest

from rumorwatch.core import wire
from rumorwatch.core.records import Beat, FactCheck
from rumorwatch.errors import RumorwatchError
from rumorwatch.sources.fact_checks import reading
from rumorwatch.sources.fact_checks.reading import read_fact_checks
from tests.sources.feeds.support import read
from tests.support import post

DAY, SECONDS, PAGE = "2026-01-20", 1_768_867_200, "https://desk.example/bridge"
RULINGS = [
    ("The bridge has closed", "Pants on Fire!", "false"),
    ('Tolls are up by "half", {they} say', "Half True", "unverified"),
    ("La ferry è puntuale", "Vero", "true"),
]


def review(claim, rating, **more):
    return {
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "url": PAGE,
        "name": "A title",
        "datePublished": DAY,
        "author": {"@type": "Organization", "name": "Desk"},
        "claimReviewed": claim,
        "itemReviewed": {
            "@type": "Claim",
            "author": {"name": "Ana"},
            "datePublished": "2020-01-01",
        },
        "reviewRating": {"@type": "Rating", "ratingValue": 1, "alternateName": rating},
    } | more


def google_claim(claim, rating):
    publisher = {"name": "Desk", "site": "desk.example"}
    ruling = {"publisher": publisher, "url": PAGE, "title": "A title", "textualRating": rating}
    ruling["reviewDate"] = f"{DAY}T00:00:00Z"
    return {"text": claim, "claimDate": "2020-01-01T00:00:00Z", "claimReview": [ruling]}


def lines(objects):
    return "\n".join(map(json.dumps, objects))


REVIEWS = [review(claim, rating) for claim, rating, _ in RULINGS]
FEED = {
    "@context": "http://schema.org",
    "@type": "DataFeed",
    "dataFeedElement": [{"@type": "DataFeedItem", "item": [each]} for each in REVIEWS],
    "dateModified": "2026-02-01",
}
GRAPH = [
    *(each | {"author": [{"@id": "#desk"}]} for each in REVIEWS),
    {"@id": "#desk", "@type": "Organization", "name": "Desk"},
]
CLAIMS = [google_claim(claim, rating) for claim, rating, _ in RULINGS]
PAGES = [{"claims": CLAIMS[:2], "nextPageToken": "CAo"}, {"claims": CLAIMS[1:]}, {}]
ROWS = [
    {"Claim": claim, "Verdict": rating, "Date": DAY, "Title": "A title"}
    | {"Publisher": "Desk", "Link": PAGE}
    for claim, rating, _ in RULINGS
]
SHEET = "".join(
    ";".join('"{}"'.format(cell.replace('"', '""')) for cell in row) + "\r\n"
    for row in [ROWS[0], *(row.values() for row in ROWS)]
)
FILES = {
    "one a line": lines(REVIEWS),
    "an array": json.dumps(REVIEWS, indent=2),
    "scripts": "".join(
        f'<script type="application/ld+json">{json.dumps(each)}</script>' for each in REVIEWS
    ),
    "web pages": lines({"@type": "WebPage", "mainEntity": each} for each in REVIEWS),
    "a graph": json.dumps({"@context": {"@vocab": "https://schema.org/"}, "@graph": GRAPH}),
    "a feed": json.dumps(FEED, indent=1),
    "a feed on one line": "\ufeff" + json.dumps(FEED),
    "joined pages": "".join(json.dumps(page, indent=2) for page in PAGES),
    "an array of pages": json.dumps(PAGES),
    "rows as objects": json.dumps(ROWS),
    "a bare sheet": SHEET,
    "a sheet": f"\ufeffOur rulings\r\n\r\n{SHEET}",
}


@pytest.fixture
def checks(tmp_path):
    def checks(content):
        path, rejected = tmp_path / "checks", []
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_fact_checks(path, lambda *why: rejected.append(why)), rejected

    return checks


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_fact_checks_with_the_same_ids(checks, name, pack):
    ids = ["34b9d6311895321b", "edc73a46dfe4468c", "ee170faec44f8b0d"]  # Users store these.
    assert checks(pack(FILES[name].encode())) == (
        [
            FactCheck(own_id, claim, label, SECONDS, "A title", rating, "Desk", PAGE)
            for own_id, (claim, rating, label) in zip(ids, RULINGS, strict=True)
        ],
        [],
    )


def test_a_corrected_rating_replaces_the_old_one_in_either_order(checks):
    both = [review("A café", "False"), review("A  cafe\u0301", "True", datePublished="2026-02-01")]
    for order in (both, both[::-1]):
        assert [each.label for each in checks(lines(order))[0]] == ["true"]


def test_each_publisher_of_a_claim_has_a_fact_check_even_with_no_date(checks):
    rulings = [{"publisher": {"site": site}, "textualRating": "Faux"} for site in ("a.fr", "b.fr")]
    found, _ = checks(json.dumps({"claims": [{"text": "x &amp; y", "claimReview": rulings}]}))
    assert [(each.claim, each.publisher, each.time) for each in found] == [
        ("x & y", "a.fr", 0),
        ("x & y", "b.fr", 0),
    ]


@pytest.mark.parametrize("name", [name for name in FILES if "sheet" not in name])
@pytest.mark.parametrize("damage", [b"Half True", b'"Half True', b'{"Half True"', b'"\xe9"'])
def test_damage_costs_one_entry(checks, name, damage):
    found, rejected = checks(FILES[name].encode().replace(b'"Half True"', damage))
    assert [each.claim for each in found] == [RULINGS[0][0], RULINGS[2][0]]
    assert "the JSON is damaged" in rejected[0][1]


def test_a_fault_inside_a_feed_has_its_own_line(checks):
    text = FILES["a feed"].replace('"Half True"', "Half True")
    assert [line for line, _ in checks(text)[1]] == [text[: text.index("Half")].count("\n") + 1]
    feed = '{"dataFeedElement": [\n%s,\n{"@type": "DataFeedItem", "item": null},\n%s]}'
    found, rejected = checks(feed % (json.dumps(REVIEWS[0]), json.dumps(review("", "False"))))
    assert (len(found), rejected) == (1, [(3, "it holds no ClaimReview"), (4, "it has no claim")])


def test_a_file_that_is_cut_short_keeps_its_start(checks):
    text = json.dumps(FEED)
    found, rejected = checks(text[: text.rindex(', {"@type": "DataFeedItem"')])
    assert (len(found), rejected) == (2, [(1, "the JSON is cut short")])
    many = "claim,label,notes\n" + "".join(f"claim {n},false,{'a' * 2000}\n" for n in range(2000))
    found, rejected = checks(gzip.compress(many.encode())[:-100])
    assert [each.claim for each in found] == [f"claim {n}" for n in range(len(found))]
    assert found
    assert "cut short" in rejected[0][1]


def test_a_bad_row_costs_only_itself(checks):
    rows = (
        b'id,claim,label\n1,a,FALSE\n2,caf\xe9,false\n3,c,\n1.2E+18,d,true\n5,"e,true\n6,f,true\n'
    )
    found, rejected = checks(rows)
    assert [(each.id, each.label) for each in found] == [
        ("1", "false"),
        ("5", "true"),
        ("6", "true"),
    ]
    assert [line for line, _ in rejected] == [3, 4, 5]


def test_a_sheet_is_not_taken_for_json(checks):
    assert [each.claim for each in checks("claim,label\n{a} b,false\n")[0]] == ["{a} b"]


def test_a_date_that_cannot_be_read_is_reported_and_not_guessed(checks, caplog):
    found, _ = checks("claim,label,date\na,false,01/02/2026\nb,false,20 January 2026\n")
    assert [each.time for each in found] == [0, SECONDS]
    assert "line 2: '01/02/2026', which is ambiguous" in caplog.text


def test_an_id_that_is_used_twice_is_reported(checks, caplog):
    assert [each.claim for each in checks("id,claim,label\n1,a,false\n1,b,false\n")[0]] == ["b"]
    assert "lines 2 and 3 have one id" in caplog.text


def test_unknown_ratings_flag_nothing_until_they_are_given_a_meaning(tmp_path, caplog):
    numeric = review("c", "", reviewRating={"ratingValue": "1", "bestRating": 5})
    reviews = [review("a", "Two Onions"), review("b", "Two Onions"), numeric]
    found, _ = read(tmp_path / "in", "fact-checks", reviews)
    assert [(each.label, each.rating) for each in found][1:] == [
        ("unverified", "Two Onions"),
        ("unverified", "1/5"),
    ]
    assert caplog.text.count("Two Onions") == caplog.text.count("2 rated 'Two Onions'") == 1
    labels = ["two onions=false", "1/5=true"]
    exported = wire.encode_lines(found)
    for content in (reviews, exported):
        found, _ = read(tmp_path / "in", "fact-checks", content, labels=labels)
        assert [each.label for each in found] == ["false", "false", "true"]


def test_our_own_records_pass_through_either_format(tmp_path):
    ours = [
        FactCheck("f1", "A claim", "false", 1e8, "A title", "Misleading", "Desk", PAGE),
        FactCheck("f2", "Another", "true", SECONDS, withdrawn=True),
    ]
    assert read(tmp_path / "in", "fact-checks", wire.encode_lines(ours)) == (ours, [])
    mixed = [*ours, Beat(languages=["en"]), post()]
    content = wire.encode_lines(mixed) + b'{"kind":"fact-check","id":"f3","label":"false","time":1}'
    records, rejected = read(tmp_path / "in", "events", content, labels=["0=false"])
    assert (records, rejected) == (mixed, [(5, "Object missing required field `claim`")])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n" * 1000, "is empty"),
        ("<html>\n<body>Not found", "no header with claim"),
        ("claim,who\na,b\n", "line 1: the header has no rating"),
        ('\n{"a": 1}', "line 2: not a fact-check"),
        ('{"claim": "a", "label": false}', "no quotes"),
        ('{"@graph": [{"@type": "WebSite"}]}', "no ClaimReview"),
        ('{"error": {"code": 400, "message": "API key not valid"}}', "API key not valid"),
        (wire.encode(post(text="a")), "give --format events"),
        ("kind,cascade_id,id,time,text,label\npost,c,c,1,a,false\n", "give --format csv"),
        (SHEET.encode("utf-16"), "UTF-16"),
    ],
)
def test_what_is_not_fact_checks_is_named(checks, content, message):
    with pytest.raises(RumorwatchError, match=message):
        checks(content)


@pytest.mark.parametrize("file_format", ["events", "csv", "x", "bluesky"])
@pytest.mark.parametrize("name", ["one a line", "a feed", "joined pages", "a bare sheet"])
def test_the_wrong_format_names_the_right_one(tmp_path, file_format, name):
    with pytest.raises(RumorwatchError, match=r"give --format .*fact-checks"):
        read(tmp_path / "in", file_format, FILES[name].encode())


def test_a_large_feed_is_read_and_is_named_in_the_wrong_format(tmp_path, checks, monkeypatch):
    items = [review(f"claim {n}", "False") for n in range(4000)]
    text = json.dumps(FEED | {"dataFeedElement": items}, indent=2)
    assert len(checks(text)[0]) == len(items)
    with pytest.raises(RumorwatchError, match="give --format fact-checks"):
        read(tmp_path / "in", "events", text.encode())
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", len(text) - 1)
    with pytest.raises(RumorwatchError, match="over the limit"):
        checks(text)
