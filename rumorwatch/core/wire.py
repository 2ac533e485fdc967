"""Records as JSON, in every spelling that producers may send."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from rumorwatch.core.records import (
    LABELS,
    MAX_COUNT,
    MAX_EPOCH_SECONDS,
    MAX_ID_LENGTH,
    MAX_LINKS,
    MAX_URL_LENGTH,
    AnyDirective,
    Delete,
    Event,
    Name,
    Profile,
    Record,
    Verdict,
)
from rumorwatch.errors import BadRecordError

MAX_RECORD_BYTES = 512 * 1024
_MAX_NOTE_LENGTH = 4000

encode = msgspec.json.Encoder().encode
encode_lines = msgspec.json.Encoder().encode_lines

_Id = Name | int


class _WireProfile(Struct, gc=False):
    followers: float | None = None
    following: float | None = None
    posts: float | None = None
    created_at: float | str | None = None
    verified: bool | None = None
    geo_enabled: bool | None = None
    name_length: float | None = None
    description_length: float | None = None


class _WireRecord(Struct, gc=False):
    """Every spelling of a record that producers may send."""

    kind: Literal["post", "repost", "reply", "quote", "verdict", "delete"]
    cascade_id: _Id
    time: float | str
    id: _Id | None = None
    user_id: _Id | None = None
    parent_id: Annotated[str, Meta(max_length=MAX_ID_LENGTH)] | int | None = None
    text: str | None = None
    profile: _WireProfile | None = None
    label: object = None  # Only verdicts are held to LABELS: posts may carry a label of their own.
    story: Annotated[str, Meta(max_length=MAX_ID_LENGTH)] | int | None = None
    # Producers may have fields of their own with these names, so what does not fit is ignored.
    url: object = None
    handle: object = None
    lang: object = None
    links: object = None


class _WireKind(Struct, gc=False):
    kind: object = None


class _WireReview(Struct, gc=False):
    """Only verdicts are held to these, since posts may have fields of the same names."""

    reviewer: Annotated[str, Meta(max_length=MAX_ID_LENGTH)] | int | None = None
    note: Annotated[str, Meta(max_length=_MAX_NOTE_LENGTH)] | None = None
    url: Annotated[str, Meta(max_length=_MAX_NOTE_LENGTH)] | None = None
    sampled: bool | None = None
    expects: float | None = None
    withdrawn: bool | None = None


_decode_wire = msgspec.json.Decoder(_WireRecord, strict=False).decode
_decode_review = msgspec.json.Decoder(_WireReview, strict=False).decode
_decode_kind = msgspec.json.Decoder(_WireKind).decode
DIRECTIVE_KINDS = [each.__struct_config__.tag for each in get_args(AnyDirective)]
_decode_event = msgspec.json.Decoder(Event).decode


def decode(raw: bytes) -> Record:
    """Parse one JSON record, or raise BadRecordError with the reason."""
    if len(raw) > MAX_RECORD_BYTES:
        raise BadRecordError(f"the record is longer than the limit of {MAX_RECORD_BYTES:,} bytes")
    try:
        return _decode_event(raw)  # Most records are events that need no conversion.
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _decode_any(raw)


def _decode_any(raw: bytes) -> Record:
    try:
        if _decode_kind(raw := raw.removeprefix(BOM_UTF8)).kind in DIRECTIVE_KINDS:
            return _directive(msgspec.json.decode(raw))
        wire = _decode_wire(raw)
        if wire.kind == "verdict":
            return _verdict(wire, _decode_review(raw))
    except msgspec.ValidationError as error:
        raise BadRecordError(str(error)[:300]) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadRecordError(f"not one UTF-8 JSON object: {error}") from None
    except RecursionError:
        raise BadRecordError("the JSON is nested too deeply") from None
    return _normalise(wire)


def _directive(fields: dict[str, object]) -> AnyDirective:
    fields = {name: value for name, value in fields.items() if value not in (None, "")}
    if isinstance(time := fields.get("time"), str | int | float):
        fields["time"] = epoch_seconds(time)
    fields |= {
        name: str(fields[name]) for name in ("id", "cascade") if type(fields.get(name)) is int
    }
    directive: AnyDirective = msgspec.convert(fields, AnyDirective, strict=False)
    return directive


def _verdict(wire: _WireRecord, review: _WireReview) -> Verdict:
    time = epoch_seconds(wire.time)
    if wire.label not in LABELS:
        raise BadRecordError(
            f"a verdict's `label` is one of {', '.join(LABELS)}; got {wire.label!r:.60}"
        )
    return Verdict(
        str(wire.cascade_id),
        LABELS[LABELS.index(wire.label)],
        time,
        _optional_id(wire.story),
        _optional_id(review.reviewer),
        review.note or None,
        review.url or None,
        bool(review.sampled),
        review.expects,
        bool(review.withdrawn),
    )


def _normalise(wire: _WireRecord) -> Event | Delete:
    assert wire.kind != "verdict"
    time = epoch_seconds(wire.time)
    if wire.kind == "delete" and wire.id is not None:
        return Delete(str(wire.cascade_id), str(wire.id), time)
    if wire.kind == "delete" or wire.id is None or wire.user_id is None:
        raise BadRecordError(f"a {wire.kind} needs `{'id' if wire.id is None else 'user_id'}`")
    return Event(
        wire.kind,
        str(wire.cascade_id),
        str(wire.id),
        str(wire.user_id),
        time,
        _optional_id(wire.parent_id),
        wire.text,
        None if wire.profile is None else _profile(wire.profile),
        _short_text(wire.url, MAX_URL_LENGTH),
        _short_text(wire.handle, MAX_ID_LENGTH),
        _short_text(wire.lang, MAX_ID_LENGTH),
        usable_links(wire.links) if isinstance(wire.links, list) else None,
    )


def usable_links(links: Iterable[object]) -> list[str] | None:
    """The first few distinct ones, as an event holds them."""
    usable = filter(None, (_short_text(link, MAX_URL_LENGTH) for link in links))
    return list(dict.fromkeys(usable))[:MAX_LINKS] or None


def _short_text(value: object, longest: int) -> str | None:
    return value if isinstance(value, str) and 0 < len(value) <= longest else None


def _optional_id(value: str | int | None) -> str | None:
    return None if value is None else str(value) or None


def _profile(wire: _WireProfile) -> Profile:
    return Profile(
        _count(wire.followers),
        _count(wire.following),
        _count(wire.posts),
        None if wire.created_at is None else epoch_seconds(wire.created_at, "created_at"),
        wire.verified,
        wire.geo_enabled,
        _count(wire.name_length),
        _count(wire.description_length),
    )


def _count(value: float | None) -> float | None:
    # Platforms send a negative count when they do not know it.
    return min(value, MAX_COUNT) if value is not None and value >= 0 else None


def epoch_seconds(value: float | str, field: str = "time") -> float:
    """Read RFC 3339, or an epoch time in seconds, milliseconds, microseconds or nanoseconds."""
    if isinstance(value, str):
        value = _parse_time(value, field)
    if 0 <= value < MAX_EPOCH_SECONDS:
        return value
    for per_second in (1e3, 1e6, 1e9):
        if 0 <= value / per_second < MAX_EPOCH_SECONDS:
            return value / per_second
    raise BadRecordError(f"`{field}` is {value}, which is not a time after 1970")


def _parse_time(text: str, field: str) -> float:
    try:
        moment = msgspec.convert(text, datetime, strict=True)
    except msgspec.ValidationError:
        try:
            return float(text)
        except ValueError:
            raise BadRecordError(
                f"`{field}` is {text!r:.60}; give epoch seconds or RFC 3339 (2016-01-20T10:00:27Z)"
            ) from None
    if moment.tzinfo is None:
        raise BadRecordError(f"`{field}` is {text!r}, with no time zone; add Z or an offset")
    return moment.timestamp()
