"""The first stage's records: events, verdicts and deletes in; checks and alerts out."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

MAX_ID_LENGTH = 1024
# As seconds this is the year 5138, and as milliseconds 1973, so the unit is never in doubt.
MAX_EPOCH_SECONDS = 1e11
MAX_COUNT = 1e12  # No real one reaches it.
MAX_URL_LENGTH = 2048
MAX_LINKS = 10
MAX_PAGES_PER_DAY = 2000
MAX_CLAIM_LENGTH = 4000

Name = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
_Time = Annotated[float, Meta(ge=0, lt=MAX_EPOCH_SECONDS)]
Url = Annotated[str, Meta(min_length=1, max_length=MAX_URL_LENGTH)]
_Count = Annotated[float, Meta(ge=0, le=MAX_COUNT)]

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
    cascade_id: Name
    id: Name
    user_id: Name
    time: _Time
    parent_id: Name | None = None
    text: str | None = None
    profile: Profile | None = None
    url: Url | None = None  # Of the post on its platform.
    handle: Name | None = None
    lang: Name | None = None  # A BCP 47 tag, such as `pt-BR`.
    links: Annotated[list[Url], Meta(max_length=MAX_LINKS)] | None = None  # With a quoted post's.

    def erased(self) -> "Event":
        """What a delete leaves of it: its place in the graph."""
        return Event(self.kind, self.cascade_id, self.id, self.user_id, self.time, self.parent_id)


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
    reviewer: str | None = None  # The person who gave it. A dataset's and a replay's have none.
    note: str | None = None
    url: str | None = None  # Of a source for it.
    sampled: bool = False  # Whether the cascade was drawn at random, whatever its score.
    # The time of the person's verdict that its reviewer had seen, or 0 for none. If another
    # person's has come since, this one is refused.
    expects: float | None = None
    withdrawn: bool = False  # It takes back its reviewer's verdict, which had this label.

    @property
    def is_answer_key(self) -> bool:
        """Whether it is a dataset's label, which grades a model and which no desk has given."""
        return self.reviewer is None and (self.sampled or is_replayed(self.cascade_id))

    def replaces(self, earlier: "Verdict | None") -> bool:
        """A person's outranks any other. Between equals, a repeat or an older one does not."""
        if earlier is None:
            return True
        if (self.reviewer is None) != (earlier.reviewer is None):
            return self.reviewer is not None
        return self != earlier and self.time >= earlier.time


class Directive(Struct, tag_field="kind", omit_defaults=True, gc=False):
    """A record for the stories stage. The first stage only passes it on."""

    @property
    def cascade_id(self) -> str:
        """Its key in the events topic. These share one, so that they keep their order."""
        return "directive"


class FactCheck(Directive, tag="fact-check"):
    """A published ruling on a claim. A later one with the same id takes its place."""

    id: Name
    claim: Annotated[str, Meta(min_length=1, max_length=MAX_CLAIM_LENGTH)]
    label: Label
    time: _Time
    title: Annotated[str, Meta(max_length=MAX_CLAIM_LENGTH)] | None = None
    rating: Name | None = None  # In its publisher's own words.
    publisher: Name | None = None
    url: Url | None = None
    withdrawn: bool = False


class Merge(Directive, tag="merge"):
    """Moves all the cascades of `story` to the story `into`."""

    story: Name
    into: Name
    time: _Time


class Detach(Directive, tag="detach"):
    """Takes a cascade out of its story, into one of its own."""

    cascade: Name
    time: _Time


_Names = Annotated[list[Name], Meta(max_length=5000)]


class Beat(Directive, tag="beat"):
    """What a desk covers. An empty list sets no limit."""

    time: _Time = 0
    languages: _Names = []
    keywords: _Names = []
    ignored_accounts: _Names = []  # User ids or handles.


class PageLimit(Directive, tag="page-limit"):
    pages_per_day: Annotated[int, Meta(ge=0, le=MAX_PAGES_PER_DAY)] = 20
    time: _Time = 0


AnyDirective = FactCheck | Merge | Detach | Beat | PageLimit
Record = Event | Verdict | Delete | AnyDirective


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


def with_run(run: str, cascade_id: str) -> str:
    """The id that a cascade has in the replay named `run`."""
    return f"replay:{run}:{cascade_id}"


def is_replayed(cascade_id: str) -> bool:
    return split_run(cascade_id)[0] is not None


def split_run(cascade_id: str) -> tuple[str | None, str]:
    """The replay's name, if there is one, and the cascade's own id."""
    match cascade_id.split(":", 2):
        case ["replay", run, own_id]:
            return run, split_run(own_id)[1]
    return None, cascade_id
