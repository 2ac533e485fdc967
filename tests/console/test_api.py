"""The API that programs use, and who may use it."""

import csv
import getpass
import io

import pytest
import requests

from rumorwatch.console.access import REVIEWERS_VARIABLE, TOKEN_VARIABLE, Access, Address
from rumorwatch.console.rates import wilson_interval
from rumorwatch.console.server import serving
from rumorwatch.core import wire
from rumorwatch.core.records import Verdict
from rumorwatch.errors import RumorwatchError
from tests.console.support import TOKEN, Client, claim
from tests.support import START, post, repost, spread, verdict

FALSE = {"cascade_id": "c", "label": "false"}


def test_the_faster_alert_ranks_first_and_a_judged_one_leaves(console, api):
    slow = [
        post("slow", text="Old News"),
        *(repost(n, "slow", time=START + 600 * n) for n in range(99)),
    ]
    console.process([*slow, *spread(20, "fast"), *spread(5, "unchecked")])
    assert api.alerts() == ["fast", "slow"]
    assert api.alerts(order="size", limit=1) == api.alerts(search="news old") == ["slow"]
    console.process([verdict("true", "fast")])
    assert (api.alerts(), api.alerts(show="judged")) == (["slow"], ["fast"])
    assert api.alerts(show="all", order="size") == ["slow", "fast"]


def test_a_verdict_replaces_one_from_the_future_and_is_kept(console, api, tmp_path):
    console.process([*spread(10), Verdict("c", "true", 4e9, "story", "ben")])
    sent = api.judge("c", "false")
    kept = wire.decode((tmp_path / "verdicts.jsonl").read_bytes())
    assert (kept.label, kept.story, kept.reviewer) == ("false", "story", getpass.getuser())
    assert api.cascade("c")["verdict"] == sent


def test_a_datasets_label_is_held_back_until_a_person_has_judged(console, api):
    console.process([*claim("c"), verdict("unverified", sampled=True)])
    assert api.ids() == api.alerts() == ["c"]
    assert "unverified" not in str([api.rows(), api.cascade("c"), api.get("alerts")])
    api.judge("c", "false")
    console.process([verdict("unverified", time=9e9, sampled=True)])
    shown = api.cascade("c")
    assert (shown["verdict"]["label"], shown["dataset_label"]) == ("false", "unverified")
    overview = api.get("alerts")
    assert overview["rumor"] == {"judged": 1, "alerted": 1, "sampled": 1, "sampled_alerted": 1}
    assert overview["threshold"] == {"value": 0, "source": "option"}


def test_the_log_refuses_a_verdict_whose_reviewer_had_not_seen_anothers(console, api, tmp_path):
    console.process(claim("c"))
    first = api.judge("c", "false", reviewer="ana", expects=0)
    late = api.judge("c", "true", reviewer="ben", expects=0)
    told = api.get("outcome", cascade_id="c", reviewer="ben", time=late["time"])
    assert told == {"outcome": "conflict", "in_force": first}
    assert len((tmp_path / "verdicts.jsonl").read_text().splitlines()) == 1
    assert api.judge("c", "false", reviewer="ana", expects=0) == first, "a second try"
    api.judge("c", "true", reviewer="ana", expects=0, status=409)  # Two people with one name.
    api.post("undo", 409, cascade_id="c", reviewer="ben", time=first["time"])

    second = api.judge("c", "true", reviewer="ben", expects=first["time"])
    assert api.labels() == {"c": "true"}
    for _ in range(2):
        api.post("undo", cascade_id="c", reviewer="ben", time=second["time"])
        assert api.labels() == {"c": "false"}
    outcomes = [each["outcome"] for each in api.cascade("c")["history"]]
    assert outcomes == ["accepted", "conflict", "withdrawn"]


@pytest.mark.parametrize(
    ("request_options", "status"),
    [
        ({"json": FALSE, "headers": {"Origin": "http://elsewhere.example"}}, 403),
        ({"json": FALSE, "headers": {"Origin": "null"}}, 403),
        ({"json": FALSE, "headers": {"Sec-Fetch-Site": "same-site"}}, 403),
        ({"json": FALSE, "headers": {"Host": "rebound.example"}}, 403),
        ({"data": FALSE}, 415),
        ({"json": FALSE | {"label": "fake"}}, 400),
        ({"json": FALSE | {"note": "x" * 20_000}}, 400),
        ({"json": FALSE | {"cascade_id": "other"}}, 404),
        ({"json": FALSE | {"padding": "x" * 300_000}}, 413),
    ],
)
def test_a_verdict_that_must_not_count_is_refused(console, api, request_options, status):
    console.process(spread(10))
    assert requests.post(f"{api.url}/api/verdicts", **request_options).status_code == status
    assert api.alerts() == ["c"]


@pytest.mark.parametrize(
    ("variables", "header", "reason"),
    [
        ({}, None, f"set {TOKEN_VARIABLE}"),
        ({TOKEN_VARIABLE: "short"}, None, "at least 16"),
        ({REVIEWERS_VARIABLE: "ana=short"}, None, "at least 16"),
        ({REVIEWERS_VARIABLE: TOKEN}, None, "NAME=TOKEN"),
        ({REVIEWERS_VARIABLE: f"ana={TOKEN},ben={TOKEN}"}, None, "used twice"),
        ({REVIEWERS_VARIABLE: f"ana={TOKEN}"}, "X-User", "for the proxy"),
    ],
)
def test_beyond_loopback_it_needs_sound_tokens(variables, header, reason):
    with pytest.raises(RumorwatchError, match=reason):
        Address("0.0.0.0", 0, Access.from_environment(variables, header))


def test_a_token_or_a_proxy_says_who_the_reviewer_is(console):
    variables = {TOKEN_VARIABLE: TOKEN, REVIEWERS_VARIABLE: f"Ana Sá = ana-{TOKEN}==,\n"}
    console.process(spread(10))
    address = Address("127.0.0.1", 0, Access.from_environment(variables, "X-User"))
    with serving(console, address) as url:

        def signed(token, **headers):
            client = Client(url, Authorization=f"Bearer {token}", Host="console.example", **headers)
            return client.judge("c", "false", reviewer="claimed")["reviewer"]

        assert signed(TOKEN) == "claimed"
        assert signed(TOKEN, **{"X-User": "ben"}) == "ben"
        assert signed(f"ana-{TOKEN}==", **{"X-User": "ben"}) == "Ana Sá"
        for headers in ({}, {"Authorization": f"Bearer {'é' * 20}"}, {"X-User": "ben"}):
            Client(url, **headers).judge("c", "true", status=401)
            for path in ("alerts", "cascade?id=c", "stories", "export"):
                assert requests.get(f"{url}/api/{path}", headers=headers).status_code == 401


def test_the_export_has_the_desks_verdicts_and_no_formula(console, api):
    console.process(
        [*claim("c", "=1+1 &amp; more"), *claim("key"), verdict("true", "key", sampled=True)]
    )
    api.judge("c", "false", reviewer="ana", note="@SUM(A1)", url="https://desk.example/1")
    text = requests.get(f"{api.url}/api/export").content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["claim"], row["note"], row["reviewer"]) == ("'=1+1 & more", "'@SUM(A1)", "ana")
    (item,) = api.get("export", format="claimreview")["dataFeedElement"]
    assert item["item"][0]["url"] == "https://desk.example/1"


def test_a_large_cascade_is_drawn_as_its_window_and_sent_once(console, api, model):
    console.process([post(), *(repost(n, parent_id=f"e{n // 3}") for n in range(1, 3000))])
    cascade = api.cascade("c")
    assert (cascade["retweets"], cascade["graph"]["size"]) == (2999, model.window + 1)
    reach = [retweets for _, retweets in cascade["story"]["reach"]]
    assert (reach[0], reach[-1], reach) == (0, 2999, sorted(reach))
    again = requests.get(f"{api.url}/api/cascade?id=c&version={cascade['version']}")
    assert again.status_code == 204


def test_intervals_are_wilsons():
    assert wilson_interval(0, 0) is None
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
