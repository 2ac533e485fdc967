import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rumorwatch.core import wire
from rumorwatch.core.records import Event, Profile, Verdict, split_run, with_run
from rumorwatch.errors import BadRecordError

CLEAN = {"kind": "repost", "cascade_id": "c", "id": "e", "user_id": "u", "time": 1453284027}


def decode(**changes):
    return wire.decode(json.dumps({**CLEAN, **changes}).encode())


@pytest.mark.parametrize(
    "time",
    [
        1453284027.0,
        "1453284027",
        1453284027000,
        1453284027000000,
        1453284027000000000,
        "2016-01-20T10:00:27Z",
        "2016-01-20T11:00:27+01:00",
        "2016-01-20 05:00:27.000-05:00",
    ],
)
def test_every_spelling_of_a_time_gives_the_same_event(time):
    assert decode(time=time) == Event("repost", "c", "e", "u", 1453284027.0)


def test_integer_ids_lose_no_digit():
    event = decode(cascade_id=731166399389962243, id=2**70 + 1, user_id=0, parent_id=2**63 + 1)
    assert (event.cascade_id, event.id) == ("731166399389962243", "1180591620717411303425")
    assert (event.user_id, event.parent_id) == ("0", "9223372036854775809")


def test_nulls_and_unknown_fields_are_ignored():
    assert decode(text=None, profile=None, parent_id=None, likes=4, label=3) == decode()


def test_impossible_profile_counts_are_unknown_or_capped():
    profile = {"followers": -1, "following": 10**40, "posts": None, "verified": 1}
    assert decode(profile=profile).profile == Profile(following=1e12, verified=True)


def test_a_verdict_keeps_its_review_and_a_post_may_use_the_same_names():
    review = {"reviewer": "ana", "note": "é", "url": "https://example.org", "sampled": True}
    fields = {"kind": "verdict", "cascade_id": "c", "label": "false", "time": 1}
    verdict = wire.decode(wire.encode(fields | review))
    assert verdict == wire.decode(wire.encode(verdict)) == Verdict("c", "false", 1, **review)
    assert wire.decode(wire.encode(fields | {"reviewer": "", "sampled": None})).reviewer is None
    with pytest.raises(BadRecordError, match="sampled"):
        wire.decode(wire.encode(fields | {"sampled": "perhaps"}))
    post = {"kind": "post", "id": 1, "user_id": 2, "note": [], "sampled": "perhaps"}
    assert wire.decode(wire.encode(fields | post)).id == "1"


def test_a_verdict_needs_no_event_fields():
    raw = b'{"kind":"verdict","cascade_id":"c1","label":"false","time":1453290000}'
    assert wire.decode(raw) == Verdict("c1", "false", 1453290000)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"kind": "like"}, "kind"),
        ({"id": None}, "needs `id`"),
        ({"user_id": None}, "needs `user_id`"),
        ({"cascade_id": ""}, "cascade_id"),
        ({"id": "x" * 1025}, "<= 1024"),
        ({"id": 7.311663993899622e17}, "id"),
        ({"time": "2016-01-20T10:00:27"}, "no time zone"),
        ({"time": "01/02/2016"}, "RFC 3339"),
        ({"time": "nan"}, "not a time"),
        ({"time": -5}, "not a time"),
        ({"time": 1e30}, "not a time"),
        ({"kind": "verdict", "label": "fake"}, "one of non-rumor"),
        ({"kind": "verdict", "label": False}, "one of non-rumor"),
        ({"text": "x" * 600_000}, "limit of 524,288 bytes"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(changes, cause):
    with pytest.raises(BadRecordError, match=cause):
        decode(**changes)


@pytest.mark.parametrize(
    "raw",
    [
        b"",
        b"[1]",
        b'{"kind":"post","text":"\xff"}',
        json.dumps(CLEAN).encode("utf-16"),
        b'{"extra":' + b"[" * 100_000,
        json.dumps({**CLEAN, "id": "\ud800"}).encode(),
    ],
    ids=["empty", "array", "latin-1", "utf-16", "deep", "half a surrogate pair"],
)
def test_bytes_that_are_not_a_record_are_refused(raw):
    with pytest.raises(BadRecordError):
        wire.decode(raw)


@given(st.text(min_size=1, max_size=30), st.text(max_size=200))
def test_any_unicode_survives_the_wire(name, text):
    event = Event("reply", name, name, name, 1.5, name, text, Profile(followers=3))
    assert wire.decode(wire.encode(event)) == event


def test_a_run_prefix_can_be_seen_through():
    assert split_run(with_run("a", "x:y:z")) == ("a", "x:y:z")
    assert split_run(with_run("b", with_run("a", "x"))) == ("b", "x")
    assert split_run("at://did:plc:abc/1") == (None, "at://did:plc:abc/1")


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(Profile.__struct_fields__), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=300)
@given(
    st.sampled_from(["post", "reply", "verdict", "delete"]),
    st.sampled_from([*CLEAN, "parent_id", "text", "profile", "label", "story"]),
    json_values,
)
def test_any_value_in_any_field_is_refused_or_gives_a_record_that_survives_the_wire(
    kind, field, value
):
    try:
        record = decode(**{"kind": kind, "label": "false", field: value})
    except BadRecordError:
        return
    assert wire.decode(wire.encode(record)) == record


@settings(max_examples=300)
@given(
    st.sampled_from([*CLEAN, "parent_id", "text", "profile"]),
    json_values | st.sampled_from(["", "x" * 1025, -1, 1e11, {"followers": 1e13}, {"posts": -1}]),
)
def test_the_quick_path_gives_what_the_full_one_does(field, value):
    def outcome(read):
        try:
            return read(json.dumps({**CLEAN, field: value}).encode())
        except BadRecordError as error:
            return str(error)

    assert outcome(wire.decode) == outcome(wire._decode_any)
