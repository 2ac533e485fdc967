import logging
from contextlib import closing
from itertools import islice

import pytest

from rumorwatch.core.records import Delete, Event, Profile
from rumorwatch.errors import RumorwatchError
from rumorwatch.sources.feeds import jetstream as subscription
from rumorwatch.sources.opening import open_source
from tests.sources.feeds.support import (
    FRAMED_PATH,
    POST,
    REPOST,
    START,
    commit,
    framed,
    jetstream,
    link,
    places,
    read,
    uri,
)

IN_THREAD = {"root": link(1), "parent": link(1)}
WITH_MEDIA = {"$type": "app.bsky.embed.recordWithMedia", "record": {"record": link(1)}}


def event(kind, root, number, parent=None, text=None, collection=POST, quoted=None):
    own, user = uri(number, collection), f"did:plc:user{number}"
    url = None if kind == "repost" else f"https://bsky.app/profile/{user}/post/key{number}"
    links = [f"https://bsky.app/profile/did:plc:user{quoted}/post/key{quoted}"] if quoted else None
    return Event(kind, uri(root), own, user, START + number, parent, text, url=url, links=links)


@pytest.mark.parametrize("wire", [dict, framed])
def test_both_formats_give_the_same_cascades(wire, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    a_list = {"$type": "app.bsky.embed.record", "record": link(1, "app.bsky.graph.list")}
    messages = [
        commit(1, text="claim"),
        commit(2, REPOST, subject=link(1)),
        commit(3, REPOST, subject=link(1), via=link(2, REPOST)),
        commit(4, text="really?", reply=IN_THREAD),
        commit(5, text="look", embed=WITH_MEDIA),
        commit(6, text="my list", embed=a_list),
        commit(7, "app.bsky.feed.like", subject=link(1)),
        commit(8, "app.bsky.graph.follow", subject="did:plc:user1"),
        {"did": "did:plc:user9", "time_us": START * 10**6, "kind": "identity"},
    ]
    assert read(tmp_path / "in", "bluesky", map(wire, messages)) == (
        [
            event("post", 1, 1, text="claim"),
            event("repost", 1, 2, uri(1), collection=REPOST),
            event("repost", 1, 3, uri(2, REPOST), collection=REPOST),
            event("reply", 1, 4, uri(1), "really?"),
            event("post", 5, 5, text="look", quoted=1),
            event("quote", 1, 5, uri(1), "look"),
            event("post", 6, 6, text="my list"),
        ],
        [],
    )
    assert "likes 1, follows 1, account events 1" in caplog.text


def test_a_delete_finds_its_cascade_in_a_later_run(tmp_path):
    read(tmp_path / "in", "bluesky", [commit(4, text="oops", reply=IN_THREAD)], tmp_path / "memory")
    records, _ = read(tmp_path / "in", "bluesky", [commit(4, POST, "delete")], tmp_path / "memory")
    assert records == [Delete(uri(1), uri(4), START + 4), Delete(uri(4), uri(4), START + 4)]


def test_a_bad_message_is_reported_and_the_rest_are_read(tmp_path):
    messages = [commit(2, REPOST, subject="nothing"), {"kind": "post"}, commit(1)]
    records, rejected = read(tmp_path / "in", "bluesky", messages)
    assert records == [event("post", 1, 1)]
    assert [line for line, _ in rejected] == [1, 2]
    assert "subject" in rejected[0][1]


def embed(kind, **fields):
    return {"$type": f"app.bsky.embed.{kind}", **fields}


CARD = embed("external", external={"uri": "u", "title": "Title", "description": "More"})


@pytest.mark.parametrize(
    ("text", "embedded", "whole"),
    [
        ("Look", CARD, "Look\nTitle\nMore"),
        ("Title", CARD, "Title\nMore"),
        ("", embed("images", images=[{"alt": "One"}, {"alt": ""}, {"alt": "Two"}]), "One\nTwo"),
        ("", embed("gallery", items=[{"alt": "One"}]), "One"),
        ("Look", embed("video", alt="A flood"), "Look\nA flood"),
        ("Look", WITH_MEDIA | {"media": CARD}, "Look\nTitle\nMore"),
        ("Look", {"$type": "example.poll", "items": ["yes", "no"]}, "Look"),
        ("", embed("video", alt="x" * 600_000), "x" * 50_000),
    ],
    ids=["card", "repeated", "images", "gallery", "video", "quote", "unknown", "endless"],
)
def test_a_posts_text_holds_its_card_and_its_alt_text(text, embedded, whole, tmp_path):
    records, rejected = read(tmp_path / "in", "bluesky", [commit(2, text=text, embed=embedded)])
    assert ({record.text for record in records}, rejected) == ({whole}, [])


def test_history_that_is_resent_after_a_sync_is_not_taken_as_live(tmp_path):
    def own(number, rev, seconds):
        message = commit(number, REPOST, subject=link(1))
        message["commit"]["rev"] = rev
        return framed(message | {"did": "did:plc:a", "time_us": (START + seconds) * 10**6})

    def keys(*messages):
        records, _ = read(tmp_path / "in", "bluesky", messages, tmp_path / "memory")
        return [record.id.rpartition("/")[2] for record in records]

    sync = {"did": "did:plc:a", "time_us": (START + 9) * 10**6, "kind": "sync"}
    sync = framed(sync | {"sync": {"rev": "3m5"}})
    before, other = own(2, "3m1", 2), framed(commit(9))
    assert keys(before, sync, own(3, "3m6", 9), other, own(4, "3m5", 10)) == ["key2", "key9"]
    # A restart repeats a little from before the sync, and may come in the middle of the history.
    assert keys(before, own(5, "3m5", 11), own(6, "3m7", 12)) == ["key2", "key6"]


def view(number, **record):
    author = {"did": f"did:plc:user{number}", "handle": "a.example", "displayName": "Ana B"}
    indexed = f"2026-01-20T10:00:0{number}Z"
    return {"uri": uri(number), "author": author, "record": record, "indexedAt": indexed}


SOURCE, REPLY = view(1, text="claim"), view(2, text="really?", reply=IN_THREAD)
GONE = {"uri": uri(5), "notFound": True}


@pytest.mark.parametrize(
    "pages",
    [
        [REPLY, SOURCE],
        [{"posts": [REPLY], "cursor": "1"}, {"posts": [SOURCE]}, {"posts": []}],
        [{"feed": [{"post": REPLY, "reply": {"root": SOURCE, "parent": SOURCE}}]}],
        [{"thread": {"post": SOURCE, "replies": [{"post": REPLY, "replies": []}, GONE]}}],
    ],
    ids=["posts", "search", "feed", "thread"],
)
def test_the_apis_posts_are_read_in_time_order(pages, tmp_path):
    records, rejected = read(tmp_path / "in", "bluesky", pages)
    assert places(records) == [("post", uri(1), uri(1), None), ("reply", uri(1), uri(2), uri(1))]
    assert (records[0].text, records[0].profile, rejected) == ("claim", Profile(name_length=5), [])


def test_a_feeds_repost_is_a_repost(tmp_path):
    reason = {"by": {"did": "did:plc:user3"}, "indexedAt": "2026-01-20T10:00:03Z"}
    feed = {"feed": [{"post": SOURCE, "reason": reason | {"uri": uri(3, REPOST)}}]}
    records, _ = read(tmp_path / "in", "bluesky", [feed])
    assert places(records)[1:] == [("repost", uri(1), uri(3, REPOST), uri(1))]


@pytest.fixture
def listen(tmp_path, monkeypatch):
    monkeypatch.setattr(subscription, "_FIRST_WAIT", 0.01)

    def listen(address, count, deliver=True):
        source = open_source(address, pytest.fail, "bluesky", tmp_path)
        with closing(source.batches()) as batches:
            records = (record for some, _ in islice(batches, 200) for record in some)
            ids = [record.id for record in islice(records, count)]
            if deliver:
                source.delivered()
        return ids

    return listen


@pytest.mark.parametrize(
    ("path", "wire", "wanted", "cursors"),
    [
        ("/subscribe", dict, "wantedCollections", [(START + n) * 10**6 for n in (2, 3)]),
        (FRAMED_PATH, framed, "collections", [2, 3]),
    ],
)
def test_a_subscription_resumes_from_what_was_delivered(listen, path, wire, wanted, cursors):
    one, two, three, four = (wire(commit(number)) for number in (1, 2, 3, 4))
    with jetstream([one, two], 503, [three], [four], [four]) as (address, queries):
        assert listen(address + path, 3) == [uri(1), uri(2), uri(3)]
        assert listen(address + path, 1, deliver=False) == listen(address + path, 1) == [uri(4)]
    cut, saved = map(str, cursors)
    assert [query.get("cursor") for query in queries] == [None, cut, cut, saved, saved]
    assert queries[0].getall(wanted) == [POST, REPOST]


def test_a_cursor_that_is_too_old_resumes_from_the_oldest_message(listen, caplog):
    with jetstream([framed(commit(1))], 400, [framed(commit(9))]) as (address, queries):
        assert listen(address + FRAMED_PATH, 2) == [uri(1), uri(9)]
    assert queries[-1]["cursor"] == str(10**15)
    assert "some posts may be lost" in caplog.text


def test_a_wrong_address_is_an_error_without_its_secrets(listen):
    with jetstream(404) as (address, _), pytest.raises(RumorwatchError, match="HTTP 404") as error:
        listen(address.replace("//", "//me:secret@") + "/nope?key=secret", 1)
    assert "secret" not in str(error.value)
    with pytest.raises(RumorwatchError, match="never ends"):
        open_source(address, pytest.fail, "bluesky").recordings()


def test_a_subscription_to_commits_still_hears_of_accounts(listen):
    with jetstream([framed(commit(1))]) as (address, queries):
        listen(f"{address}{FRAMED_PATH}?kinds=commit", 1)
    assert queries[0].getall("kinds") == ["account", "commit", "sync"]
