"""What every peer does with a cascade's records, whatever its engine.

It is the part of the worker's job that checks need. A peer raises no alerts, grades no verdicts,
expires nothing and drops a bad record, and it takes a verdict only after its cascade's events.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rumorwatch.core import wire
from rumorwatch.core.cascade import Cascade, Graph, stable_hash
from rumorwatch.core.records import Check, Delete, Event, Record
from rumorwatch.errors import BadRecordError
from rumorwatch.model.trained import Model
from rumorwatch.stream.erasure import copies_of_deleted
from rumorwatch.stream.policy import Policy

_EVERY = Policy().every


class Due(NamedTuple):
    cascade_id: str
    graph: Graph
    closing: bool

    @property
    def check_id(self) -> str:
        return f"{self.cascade_id}:{self.graph.size - 1}"


class CascadeLog:
    """One cascade in memory: its decoded window, and its distinct messages as they came.

    The messages are its durable state, so storing it encodes nothing. `snapshot` gives them, and
    `stored` takes them back.
    """

    __slots__ = ("_cascade", "_checked_at", "_deleted", "_messages", "_window", "rewritten")

    def __init__(self, window: int, stored: bytes | None = None) -> None:
        self._window, self._cascade, self._checked_at = window, Cascade(), -1
        self._messages: dict[str | bytes, bytes] = {}  # An event's key is its id.
        self._deleted: tuple[int, ...] = ()  # Hashes of ids, which may not have arrived yet.
        self.rewritten: tuple[int, ...] = ()  # Places of the messages that deletes have changed.
        if stored:
            for message in stored.split(b"\n"):
                self._apply(wire.decode(message), message)
            self.rewritten = ()

    @property
    def size(self) -> int:
        return len(self._messages)

    def snapshot(self, start: int = 0, end: int | None = None) -> bytes:
        return b"\n".join(islice(self._messages.values(), start, end))

    def take(self, message: bytes) -> Due | None:
        try:
            if not self._apply(record := wire.decode(message), message):
                return None
        except BadRecordError:
            return None
        due = Due(record.cascade_id, self._cascade.graph(), not isinstance(record, Event))
        if self._checked_at == self._window:
            self._cascade.release_columns()
        return due

    def _apply(self, record: Record, message: bytes) -> bool:
        """Returns whether a check falls due."""
        cascade, messages = self._cascade, self._messages
        if isinstance(record, Event):
            if record.id in messages:
                return False
            if cascade.retweets >= self._window and record.kind != "post":
                is_bare = record.text is None and record.profile is None
                messages[record.id] = message if is_bare else wire.encode(record.erased())
                return False
            cascade.add(record)
            messages[record.id] = message
            if self._deleted and (record.text or stable_hash(record.id) in self._deleted):
                self._erase(record.id)
            if not cascade.retweets or (
                cascade.retweets % _EVERY and cascade.retweets < self._window
            ):
                return False
        elif message in messages:
            return False
        else:
            messages[message] = message
            if isinstance(record, Delete):
                self._deleted += (stable_hash(record.id),)
                self._erase(record.id)
                return False
        is_due, self._checked_at = cascade.retweets > self._checked_at, cascade.retweets
        return is_due

    def _erase(self, event_id: str) -> None:
        """The event if it is deleted, and reposts' copies of any deleted text."""
        cascade, erased = self._cascade, set()
        if event_id in cascade and stable_hash(event_id) in self._deleted:
            cascade.erase(event_id)
            erased.add(event_id)
        for copy in copies_of_deleted(cascade, set(self._deleted)):
            cascade.erase(copy, text_only=True)
            erased.add(copy)
        if erased:
            self._messages |= {e.id: wire.encode(e) for e in cascade.events if e.id in erased}
            self.rewritten += tuple(map(list(self._messages).index, erased))


def checks_due(records: Iterable[Record], window: int) -> Iterator[tuple[int, Due]]:
    """Each check that a stream brings, with the index of the record behind it."""
    logs: dict[str, CascadeLog] = {}
    for index, record in enumerate(records):
        if record.cascade_id not in logs:
            logs[record.cascade_id] = CascadeLog(window)
        if due := logs[record.cascade_id].take(wire.encode(record)):
            yield index, due


def score(model: Model, waiting: Sequence[Due]) -> list[tuple[str, bytes]]:
    """The key and the value of each check, from one call of the model."""
    if not waiting:
        return []
    rows, checks = model.classifier.predict([due.graph for due in waiting]).round(6).tolist(), []
    for due, row in zip(waiting, rows, strict=True):
        check = Check(
            id=due.check_id,
            cascade_id=due.cascade_id,
            retweets=due.graph.size - 1,
            elapsed_s=float(due.graph.delays[-1]),
            score=round(1 - row[0], 6),
            probabilities=dict(zip(model.task.classes, row, strict=True)),
            model=model.name,
            task=model.task.name,
            closing=due.closing,
            trained_on=model.trained_on(due.cascade_id),
        )
        checks.append((due.cascade_id, wire.encode(check)))
    return checks
