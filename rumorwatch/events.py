"""The records on the wire: events, verdicts and deletes in; checks and alerts out."""

from codecs import BOM_UTF8
from datetime import datetime
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from rumorwatch.errors import BadRecordError

MAX_RECORD_BYTES = 512 * 1024
MAX_ID_LENGTH = 1024
# As seconds this is the year 5138, and as milliseconds 1973, so the unit is never in doubt.
_MAX_EPOCH_SECONDS = 1e11
_MAX_COUNT = 1e12  # No real one reaches it.

_Name = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
_Time = Annotated[float, Meta(ge=0, lt=_MAX_EPOCH_SECONDS)]
_Count = Annotated[float, Meta(ge=0, le=_MAX_COUNT)]

Kind = Literal["post", "repost", "reply", "quote"]
Label = Literal["non-rumor", "false", "true", "unverified", "rumor"]
LABELS: tuple[Label, ...] = get_args(Label)


class Profile(Struct, omit_defaults=True, gc=False):
    """A participant's account, as it stood at the time of an event."""

    followers: _Count | None = None
    following: _Count | None = None
    posts: _Count | None = None
    created_at: _Time | None = None
    verified: bool | None = None
    geo_enabled: bool | None = None
    name_length: _Count | None = None
    description_length: _Count | None = None


class Event(Struct, omit_defaults=True, gc=False):
    """A cascade's source post, or one repost, reply or quote of it."""

    kind: Kind
    cascade_id: _Name
    id: _Name
    user_id: _Name
    time: _Time
    parent_id: _Name | None = None
    text: str | None = None
    profile: Profile | None = None

    def erased(self) -> "Event":
        """What a delete leaves of it: its place in the graph."""
        return msgspec.structs.replace(self, text=None, profile=None)


class Delete(Struct, tag_field="kind", tag="delete", gc=False):
    """Word that the event `id` was taken down, so its text and profile must not be kept."""

    cascade_id: str
    id: str
    time: float


class Verdict(Struct, tag_field="kind", tag="verdict", omit_defaults=True, gc=False):
    """A fact-checker's label. Cascades that spread one claim may share a `story`."""

    cascade_id: str
    label: Label
    time: float
    story: str | None = None

    def replaces(self, earlier: "Verdict | None") -> bool:
        """A repeat does not, and nor does an older verdict that arrives late."""
        return earlier is None or (self != earlier and self.time >= earlier.time)


Record = Event | Verdict | Delete


class Rollout(Struct, tag_field="kind", tag="rollout", frozen=True, gc=False):
    """The control record that makes a partition take up a model from the models topic."""

    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
    first: Annotated[int, Meta(ge=0, le=2**62)]  # The offsets of the file's first and last pieces.
    last: Annotated[int, Meta(ge=0, le=2**62)]


class Check(Struct, tag_field="type", tag="check", omit_defaults=True, gc=False):
    """A model's opinion of one prefix of a cascade."""

    id: str
    cascade_id: str
    retweets: int
    elapsed_s: float
    score: float
    probabilities: dict[str, float]
    model: str
    task: str
    closing: bool = False
    trained_on: bool = False


class Resemblance(Struct, gc=False):
    """An earlier, labelled cascade with a similar source post."""

    cascade_id: str
    label: Label
    similarity: float


class Evidence(Struct, omit_defaults=True, gc=False):
    """Why a score is high. Each weight is the fall in its log-odds when that part is hidden."""

    signals: dict[str, float]  # By kind of signal, the weightiest first.
    participants: dict[str, float]  # By user id, the weightiest first.
    resembles: Resemblance | None = None


class Alert(Struct, tag_field="type", tag="alert", omit_defaults=True, gc=False):
    """The first check of a cascade whose score was above the threshold."""

    id: str
    cascade_id: str
    retweets: int
    elapsed_s: float
    score: float
    threshold: float
    model: str
    evidence: Evidence | None = None


Output = Check | Alert | Verdict  # A verdict goes out again once the stream has accepted it.

encode = msgspec.json.Encoder().encode
encode_lines = msgspec.json.Encoder().encode_lines

_Id = _Name | int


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


_decode_wire = msgspec.json.Decoder(_WireRecord, strict=False).decode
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
        wire = _decode_wire(raw.removeprefix(BOM_UTF8))
    except msgspec.ValidationError as error:
        raise BadRecordError(str(error)[:300]) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadRecordError(f"not one UTF-8 JSON object: {error}") from None
    except RecursionError:
        raise BadRecordError("the JSON is nested too deeply") from None
    return _normalise(wire)


def _normalise(wire: _WireRecord) -> Record:
    time = epoch_seconds(wire.time)
    if wire.kind == "verdict":
        if wire.label not in LABELS:
            raise BadRecordError(
                f"a verdict's `label` is one of {', '.join(LABELS)}; got {wire.label!r:.60}"
            )
        label = LABELS[LABELS.index(wire.label)]
        return Verdict(str(wire.cascade_id), label, time, _optional_id(wire.story))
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
    )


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
    return min(value, _MAX_COUNT) if value is not None and value >= 0 else None


def epoch_seconds(value: float | str, field: str = "time") -> float:
    """Read RFC 3339, or an epoch time in seconds, milliseconds, microseconds or nanoseconds."""
    if isinstance(value, str):
        value = _parse_time(value, field)
    if 0 <= value < _MAX_EPOCH_SECONDS:
        return value
    for per_second in (1e3, 1e6, 1e9):
        if 0 <= value / per_second < _MAX_EPOCH_SECONDS:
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


def with_run(run: str, cascade_id: str) -> str:
    """The id that a cascade has in the replay named `run`."""
    return f"replay:{run}:{cascade_id}"


def split_run(cascade_id: str) -> tuple[str | None, str]:
    """The replay's name, if there is one, and the cascade's own id."""
    match cascade_id.split(":", 2):
        case ["replay", run, own_id]:
            return run, split_run(own_id)[1]
    return None, cascade_id
