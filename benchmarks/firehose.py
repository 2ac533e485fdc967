"""Invented traffic with the shape of Bluesky's, as `ingest` gives it to the workers.

Nearly every other message has text, about 95% of posts are never reposted, a third of reposts
point at posts from before the subscription, and one message in 25 is a delete.
"""

from base64 import b32encode
from collections.abc import Sequence
from random import Random

from rumorwatch.core.records import Delete, Event, Kind, Record
from rumorwatch.sources.datasets.catalog import locate, read_dataset

_SHARES = {"post": 0.41, "reply": 0.05, "quote": 0.01, "repost": 0.49, "delete": 0.04}
_MESSAGES_A_SECOND = 100
_START = 1_700_000_000
_ACCOUNTS = 1_000_000
_OF_OLD_POSTS = 1 / 3
# How often a response is the first to its post. Any other goes where a recent one went, which
# gives cascades their heavy tail.
_FIRST_REPOST, _FIRST_OF_AN_OLD_POST, _FIRST_REPLY = 0.055, 0.3, 0.4
_VIA_A_REPOST = 0.15
_WITH_A_LINK = 0.2
_KEY_DIGITS = "234567abcdefghijklmnopqrstuvwxyz"
_ENCODE_KEY = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", _KEY_DIGITS.encode())


def firehose(messages: int, seed: int = 0, texts: Sequence[str] | None = None) -> list[Record]:
    """In order of arrival. With no `texts`, it draws on the dataset of everyday posts."""
    if texts is None:
        posts = read_dataset(locate("everyday"), "everyday")
        texts = [post.events[0].text or "" for post in posts]
    feed = _Feed(Random(seed), texts)
    kinds = feed.random.choices(list(_SHARES), list(_SHARES.values()), k=messages)
    return [
        feed.message(kind, round(_START + number / _MESSAGES_A_SECOND, 6))
        for number, kind in enumerate(kinds)
    ]


class _Feed:
    def __init__(self, random: Random, texts: Sequence[str]) -> None:
        self.random, self._texts = random, texts
        self._accounts: dict[int, str] = {}
        self._posts: list[Event] = []
        self._with_text: list[Event] = []
        self._reposts: list[Event] = []
        self._old_reposts: list[Event] = []

    def message(self, kind: str, time: float) -> Record:
        if kind == "post" or not self._posts:
            return self._post(time)
        if kind == "repost":
            return self._repost(time)
        if kind == "delete":
            deleted = self._recent(self._with_text)
            return Delete(deleted.cascade_id, deleted.id, time)
        is_first = self._chance(_FIRST_REPLY) or not self._reposts
        root = self._recent(self._posts if is_first else self._reposts).cascade_id
        return self._written("reply" if kind == "reply" else "quote", time, root)

    def _post(self, time: float) -> Event:
        post = self._written("post", time, None)
        post.lang = "en"
        if self._chance(_WITH_A_LINK):
            site = int(self.random.paretovariate(0.5))
            post.links = [f"https://site{site}.example/{self.random.getrandbits(48):x}"]
        self._posts.append(post)
        return post

    def _repost(self, time: float) -> Event:
        is_old = self._chance(_OF_OLD_POSTS)
        earlier = self._old_reposts if is_old else self._reposts
        if earlier and not self._chance(_FIRST_OF_AN_OLD_POST if is_old else _FIRST_REPOST):
            followed = self._recent(earlier)
            root = followed.cascade_id
            parent = followed.id if self._chance(_VIA_A_REPOST) else root
        elif is_old:
            root = parent = self._uri(self._account(), "post", _START * self.random.random())
        else:
            root = parent = self._recent(self._posts).cascade_id
        uri = self._uri(did := self._account(), "repost", time)
        earlier.append(repost := Event("repost", root, uri, did, time, parent))
        return repost

    def _written(self, kind: Kind, time: float, root: str | None) -> Event:
        uri = self._uri(did := self._account(), "post", time)
        url = f"https://bsky.app/profile/{did}/post/{uri.rpartition('/')[2]}"
        event = Event(kind, root or uri, uri, did, time, root, self._text(), url=url)
        self._with_text.append(event)
        return event

    def _text(self) -> str:
        """Halves of two real posts, so that no cache has met it before."""
        first, second = (text.split() for text in self.random.choices(self._texts, k=2))
        return " ".join(first[: len(first) // 2] + second[len(second) // 2 :])

    def _account(self) -> str:
        number = int(_ACCOUNTS * self.random.random() ** 3)  # A few are far busier than the rest.
        if number not in self._accounts:
            name = b32encode(self.random.randbytes(15)).decode().lower()
            self._accounts[number] = f"did:plc:{name}"
        return self._accounts[number]

    def _uri(self, did: str, collection: str, time: float) -> str:
        """A record's key is its time in microseconds and ten random bits, in 13 digits."""
        bits = (int(time * 1e6) + self.random.randrange(10_000)) << 10 | self.random.getrandbits(10)
        key = b32encode(bits.to_bytes(10)).translate(_ENCODE_KEY)[3:].decode()
        return f"at://{did}/app.bsky.feed.{collection}/{key}"

    def _recent(self, events: list[Event]) -> Event:
        """Most often from the last few minutes, and now and then from hours ago."""
        return events[-1 - int(self.random.lognormvariate(8, 1.5)) % len(events)]

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability
