"""Each reader fills an event's `url`, `handle`, `lang` and `links`."""

import pytest

from rumorwatch.core import wire
from rumorwatch.core.records import Delete
from tests.sources.feeds.support import POST, REPOST, commit, link, read, uri

NEWS, OTHER, WHEN = "https://news.example/a,b", "https://news.example/c", "2026-01-20T10:00:00Z"


def details(event):
    return event.url, event.handle, event.lang, event.links


def on_bluesky(number):
    return f"https://bsky.app/profile/did:plc:user{number}/post/key{number}"


def on_x(number):
    return f"https://x.com/i/web/status/{number}"


def facets(*uris):
    return [{"features": [{"$type": "app.bsky.richtext.facet#link", "uri": u}]} for u in uris]


def card(address):
    return {"$type": "app.bsky.embed.external", "external": {"uri": address}}


def test_a_bluesky_quote_links_to_the_quoted_posts_own_address(tmp_path):
    embed = {"$type": "app.bsky.embed.recordWithMedia", "record": {"record": link(1)}}
    messages = [
        commit(1, text="a", embed=card("https://media.tenor.com/a.gif"), langs="en", facets=7),
        commit(
            2,
            langs=["pt-BR", "en"],
            embed=embed | {"media": card(NEWS)},
            facets=[*facets(NEWS, OTHER, "javascript:1"), {"features": [{"tag": "a"}]}],
        ),
        commit(3, reply={"root": link(1), "parent": link(1)}, langs=["en"], facets=facets(NEWS)),
        commit(4, REPOST, subject=link(1)),
    ]
    records, rejected = read(tmp_path / "in", "bluesky", messages)
    assert rejected == []
    assert list(map(details, records)) == [
        (on_bluesky(1), None, None, None),
        (on_bluesky(2), None, "pt-BR", [on_bluesky(1), NEWS, OTHER]),
        (on_bluesky(2), None, None, None),
        (on_bluesky(3), None, None, None),
        (None, None, None, None),
    ]


@pytest.mark.parametrize(("handle", "kept"), [("a.example", "a.example"), ("handle.invalid", None)])
def test_blueskys_api_gives_handles_and_events_stay_within_their_limits(tmp_path, handle, kept):
    many = [f"{OTHER}{n}" for n in range(20)]
    record = {"text": "a", "langs": ["x" * 2000], "facets": facets(NEWS * 200, *many)}
    author = {"did": "did:plc:user1", "handle": handle}
    view = {"uri": uri(1), "author": author, "record": record, "indexedAt": WHEN}
    (event,), _ = read(tmp_path / "in", "bluesky", [view])
    assert details(event) == (on_bluesky(1), kept, None, many[:10])
    assert wire.decode(wire.encode(event)) == event


def test_a_post_with_no_text_is_erased_too(tmp_path):
    wordless, delete = commit(1, embed=card(NEWS), langs=["en"]), commit(1, POST, "delete")
    (_, event), _ = read(tmp_path / "in", "bluesky", [delete, wordless])
    assert details(event) == (None, None, None, None)
    gone = {"did": wordless["did"], "time_us": wordless["time_us"], "account": {"active": False}}
    (event, removal), _ = read(tmp_path / "in", "bluesky", [wordless, gone])
    assert removal == Delete(uri(1), uri(1), event.time)


def urls(*addresses):
    return {"urls": [{"url": "https://t.co/a", "expanded_url": each} for each in addresses]}


LINKED = urls(
    NEWS, "https://twitter.com/bo/status/1?s=20", "https://x.com/ana/status/2/photo/1", None
)
NEW_TWEET = {
    "data": {"id": "2", "author_id": "7", "created_at": WHEN, "text": "a", "lang": "iw"}
    | {"entities": LINKED, "referenced_tweets": [{"type": "quoted", "id": "1"}]},
    "includes": {"users": [{"id": "7", "username": "ana"}]},
}
OLD_TWEET = {
    "id_str": "2",
    "user": {"id_str": "7", "screen_name": "ana"},
    "created_at": WHEN,
    "lang": "iw",
    "quoted_status_id_str": "1",
    "entities": urls("https://twitter.com/i/web/status/2"),
    "extended_tweet": {"full_text": "a", "entities": LINKED},
}


@pytest.mark.parametrize("tweet", [NEW_TWEET, OLD_TWEET])
def test_x_spells_every_link_to_a_post_alike(tmp_path, tweet):
    (own, quote), _ = read(tmp_path / "in", "x", [tweet])
    assert details(own) == (on_x(2), "ana", "he", [on_x(1), NEWS])
    assert details(quote) == (on_x(2), "ana", None, None)


def test_a_stand_in_has_the_retweets_links_until_its_post_is_deleted(tmp_path):
    retweet = NEW_TWEET["data"] | {"text": "RT @bo: a", "lang": "und"}
    retweet["referenced_tweets"] = [{"type": "retweeted", "id": "1"}]
    (stand_in, repost), _ = read(tmp_path / "in", "x", [retweet], tmp_path)
    assert details(stand_in) == (on_x(1), "bo", None, [NEWS])
    assert details(repost) == (None, None, None, None)
    read(tmp_path / "in", "x", [{"id": "1", "action": "delete", "reason": "deleted"}], tmp_path)
    assert read(tmp_path / "in", "x", [retweet], tmp_path)[0][0] == stand_in.erased()


@pytest.mark.parametrize("cell", ["{} {}", "{},{}", "{}; {}", "{}|{}", "['{}', '{}']"])
def test_csv_has_them_as_columns(tmp_path, cell):
    rest = f'{WHEN},https://p.example/1,@ana,en,"{cell.format(NEWS, OTHER)}",https://p.example/ana'
    rows = [f"{kind},c,{kind},u,{rest}" for kind in ("post", "reply", "repost")]
    header = "kind,cascade_id,id,user_id,time,URL,handle,lang,links,profile_url"
    records, _ = read(tmp_path / "in", "csv", "\n".join([header, *rows]).encode())
    assert list(map(details, records)) == [
        ("https://p.example/1", "ana", "en", [NEWS, OTHER]),
        ("https://p.example/1", "ana", None, None),
        (None, None, None, None),
    ]


def test_respelled_events_keep_them_and_ignore_a_producers_own(tmp_path):
    event = {"kind": "tweet", "cascade_id": "c", "id": "c", "user_id": "u", "time": WHEN}
    event |= {"user": {"name": "ana"}, "links": [NEWS, 7, OTHER], "lang": {"a": 1}, "url": OTHER}
    (read_back,), _ = read(tmp_path / "in", "events", [event], columns=["user.name=handle"])
    assert details(read_back) == (OTHER, "ana", None, [NEWS, OTHER])
