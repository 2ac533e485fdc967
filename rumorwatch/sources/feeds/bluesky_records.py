"""Bluesky's records of posts and reposts, which Jetstream and the API both carry."""

from collections.abc import Callable, Iterator

from msgspec import Raw, Struct, field, json

from rumorwatch.core.records import Event, Profile
from rumorwatch.core.wire import usable_links
from rumorwatch.errors import BadRecordError
from rumorwatch.sources.feeds.platform import (
    MAX_TEXT_LENGTH,
    Id,
    Text,
    parse,
    placed,
    short_name,
)

COLLECTIONS = "app.bsky.feed."
POST = f"{COLLECTIONS}post"
REPOST = f"{COLLECTIONS}repost"
_QUOTES = ("app.bsky.embed.record", "app.bsky.embed.recordWithMedia")
_ABSENT = Raw(b"null")
_WEB = ("https://", "http://")
# The app's GIF picker makes link cards, and posts that share a GIF share no claim.
_GIFS = ("https://media.tenor.com/", "https://static.klipy.com/")


class Link(Struct):
    uri: Id


class _Embedded(Struct):
    uri: Id | None = None
    record: Link | None = None  # With media, the quoted post is one level deeper.


class _Card(Struct):
    uri: str | None = None
    title: str | None = None
    description: str | None = None


class _Image(Struct):
    alt: str | None = None


class _Embed(Struct):
    type: str = field(name="$type", default="")
    record: _Embedded | None = None
    media: "_Embed | None" = None  # Beside a quoted post.
    external: _Card | None = None
    images: list[_Image] | None = None
    items: list[_Image] | None = None  # A gallery's.
    alt: str | None = None  # A video's.

    def texts(self) -> Iterator[str | None]:
        shown = self.media or self
        if shown.external:
            yield from (shown.external.title, shown.external.description)
        yield from (image.alt for image in shown.images or shown.items or ())
        yield shown.alt

    def quoted(self) -> str | None:
        if not (self.type in _QUOTES and (link := self.record)):
            return None
        uri = link.record.uri if link.record else link.uri
        return uri if uri and f"/{POST}/" in uri else None  # Lists and feeds are embedded too.


class _Feature(Struct):
    uri: str | None = None  # Mentions and tags have none.


class _Facet(Struct):
    features: list[_Feature] = []


_decode_embed = json.Decoder(_Embed | None).decode
_decode_facets = json.Decoder(list[_Facet] | None).decode
_decode_languages = json.Decoder(list[str] | None).decode


def _optional[T](decode: Callable[[Raw], T | None], raw: Raw) -> T | None:
    """Any client may write anything, such as our names for other things. The post still counts."""
    try:
        return None if raw is _ABSENT else parse(decode, raw, "")
    except BadRecordError:
        return None


def _address(uri: str) -> str:
    """A post's page. It names the account by its DID, which Jetstream gives and never changes."""
    did, _, key = uri.removeprefix("at://").partition(f"/{POST}/")
    return f"https://bsky.app/profile/{did}/post/{key}"


class _Thread(Struct):
    root: Link
    parent: Link


class Post(Struct):
    text: Text | None = None
    reply: _Thread | None = None
    embed: Raw = _ABSENT
    facets: Raw = _ABSENT
    langs: Raw = _ABSENT

    def events(
        self,
        uri: str,
        did: str,
        time: float,
        profile: Profile | None = None,
        handle: str | None = None,
    ) -> Iterator[Event]:
        root, parent = (self.reply.root.uri, self.reply.parent.uri) if self.reply else (None, None)
        embed = _optional(_decode_embed, self.embed) or _Embed()
        text, quoted = self._text_with(embed), embed.quoted()
        own = Event("post", uri, uri, did, time, None, text, profile, _address(uri), handle)
        if root is None or quoted is not None:
            languages = _optional(_decode_languages, self.langs)
            own.lang = short_name(languages[0]) if languages else None
            own.links = self._links(embed, quoted)
        return placed(own, root, parent, quoted)

    def _links(self, embed: _Embed, quoted: str | None) -> list[str] | None:
        found: list[str | None] = [_address(quoted)] if quoted else []
        if card := (embed.media or embed).external:
            found.append(card.uri)
        for facet in _optional(_decode_facets, self.facets) or ():
            found += [feature.uri for feature in facet.features]
        pages = [uri for uri in found if uri and uri.startswith(_WEB) and not uri.startswith(_GIFS)]
        return usable_links(pages) if pages else None

    def _text_with(self, embed: _Embed) -> str | None:
        """Many posts make their claim only in a link's card or in a picture."""
        whole = self.text or ""
        for part in embed.texts():
            if part and len(whole) < MAX_TEXT_LENGTH and (part := part.strip()) not in whole:
                whole = f"{whole}\n{part}" if whole else part
        return whole[:MAX_TEXT_LENGTH] or None


class Repost(Struct):
    subject: Link
    via: Link | None = None
