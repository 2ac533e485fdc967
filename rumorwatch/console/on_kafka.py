"""The console beside any number of workers: it reads what they publish, and sends them records."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from rumorwatch.console.backend import Backend
from rumorwatch.console.folders import STORE_FILE
from rumorwatch.console.liveness import Liveness
from rumorwatch.console.presence import Seat
from rumorwatch.console.store.database import read_note
from rumorwatch.console.store.scrubbing import scrub
from rumorwatch.console.store.writing import PLACE, Store, open_store
from rumorwatch.core.records import Record
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.heartbeat import Heartbeat
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.following import Follower, following
from rumorwatch.stream.kafka.producer import send
from rumorwatch.stream.kafka.published import record_in
from rumorwatch.stream.kafka.sending import Message, sending
from rumorwatch.stream.kafka.topics import (
    TOMBSTONE_SECONDS,
    KafkaTroubleError,
    Topics,
    ensure_topics,
    lacks_acl,
)

if TYPE_CHECKING:
    from rumorwatch.model.trained import Model

logger = logging.getLogger(__name__)

_PRESENCE_KEY = b"presence"  # It has no colon, so readers of the stages' records skip it.
_PRESENCE_SECONDS = 2
_HUNG_SECONDS = 3
_ROLLOUT_SECONDS = 120
_LONGEST_ABSENCE = TOMBSTONE_SECONDS - 86_400
_NO_KAFKA = "Kafka is not answering"


class Place(Struct):
    """How far the store has read."""

    topic_ids: list[str]
    followed_at: float  # When it was last caught up, or else when it was begun.
    offsets: dict[str, int] = {}  # The next to read, by `topic:partition`.


class KafkaConsole(Backend):
    """Follows the threads and stories topics from where its store stopped."""

    def __init__(self, cluster: Cluster, store: Store, folder: Path, model: Path | None) -> None:
        super().__init__(store, folder / "models")
        self.activity = "Live"
        self._cluster, self._model_file = cluster, model
        self._followed = [cluster.threads, cluster.stories]
        self._liveness = Liveness()
        self._follower: Follower | None = None
        self._topics: Topics | None = None
        self._polling_since: float | None = None

    @property
    def trouble(self) -> str | None:
        if self._follower is None:
            return "Waiting for a worker"
        if self._is_cut_off:
            return _NO_KAFKA
        if not (self.is_caught_up and self._follower.caught_up):
            return "Catching up with the workers"
        return super().trouble or self._liveness.trouble

    def follow(self, ended: Event) -> None:
        Thread(target=self._share_presence, args=[ended], daemon=True).start()
        while not ended.is_set():
            try:
                with following(self._cluster, self._followed) as follower:
                    self._read(follower, self._resume(follower), ended)
            except KafkaTroubleError as error:
                if self._follower is None or lacks_acl(error):  # It is set up wrongly.
                    raise
                self._follower.trouble = _NO_KAFKA
                ended.wait(1)

    def send(self, records: Sequence[Record]) -> None:
        if self._topics is None or self._is_cut_off:  # A send would take a minute to fail.
            raise RumorwatchError(self.trouble)
        send(self._cluster, self._topics, [records], lambda _: None)

    def model_in_use(self) -> AbstractContextManager["Model"]:
        # PyTorch takes seconds and much memory to import, and only teaching needs it.
        from rumorwatch.model.file import LITE_MODEL, SHIPPED_MODEL, load_model
        from rumorwatch.stream.kafka.rollout import download

        if not (beats := self._liveness.fresh):
            raise RumorwatchError("no worker is answering")
        beat = max(beats, key=lambda each: each.rollout_ms)
        if beat.rollout is not None:
            return nullcontext(download(self._cluster, beat.rollout).model)
        for path in [self._model_file] if self._model_file else [LITE_MODEL, SHIPPED_MODEL]:
            if (model := load_model(path)).name == beat.model:
                return nullcontext(model)
        raise RumorwatchError(f"start the console with the workers' --model, which is {beat.model}")

    def put_to_work(self, model_file: Path) -> None:
        from rumorwatch.model.file import load_model
        from rumorwatch.stream.kafka.rollout import roll_out

        name, deadline = load_model(model_file).name, time.monotonic() + _ROLLOUT_SECONDS
        roll_out(self._cluster, model_file, wait=0)
        while {beat.model for beat in self._liveness.fresh} != {name}:
            if time.monotonic() > deadline:
                raise RumorwatchError(
                    "the model is sent, but the workers have not all taken it up; "
                    "they are behind, or their logs say why"
                )
            time.sleep(0.2)

    @property
    def _is_cut_off(self) -> bool:
        since = self._polling_since
        is_hung = since is not None and time.monotonic() - since > _HUNG_SECONDS
        return is_hung or (self._follower is not None and self._follower.trouble is not None)

    def _resume(self, follower: Follower) -> Place:
        """A store that may have missed a tombstone, or that read other topics, is begun again."""
        self._follower = follower
        self._topics = topics = ensure_topics(self._cluster, needed=self._followed)
        ids, now = [topics.ids[name] for name in self._followed], time.time()
        with self.store.reading() as sql:
            place = read_note(sql, PLACE, Place)
        if place is None or place.topic_ids != ids or now - place.followed_at > _LONGEST_ABSENCE:
            logger.info("reading all that the workers have published")
            self.is_caught_up = False
            self.store.clear()
            place = Place(ids, now)
        for partition in follower.partitions:
            if offset := place.offsets.get(_name_of(partition)):
                follower.consumer.seek(partition, offset)
        return place

    def _read(self, follower: Follower, place: Place, ended: Event) -> None:
        """Returns after an outage, since the topics may then be others."""
        was_cut_off = False
        while not ended.is_set():
            self._polling_since = time.monotonic()
            are_new, messages = follower.caught_up, follower.poll()
            self._polling_since = None
            if was_cut_off and follower.trouble is None:
                return
            was_cut_off = follower.trouble is not None
            if messages:
                self._apply(messages, place, are_new)
            if follower.caught_up and not self.is_caught_up:
                self.is_caught_up = True
                scrub(self.store, early_if_quick=True)

    def _apply(self, messages: list[Any], place: Place, are_new: bool) -> None:
        records = [record_in(message) for message in messages]
        place.offsets |= {_name_of(message): message.offset + 1 for message in messages}
        if are_new:
            place.followed_at = time.time()
        self.store.apply(records, place)
        for message, record in zip(messages, records, strict=True) if are_new else ():
            if isinstance(record, Heartbeat):
                self._liveness.hear(record)
            elif message.key == _PRESENCE_KEY:
                with suppress(msgspec.DecodeError):
                    self.presence.hear(msgspec.json.decode(message.value or b"", type=list[Seat]))

    def _share_presence(self, ended: Event) -> None:
        """Without the right to write, each console knows only of its own pages."""
        while not ended.wait(_PRESENCE_SECONDS):
            if self.is_caught_up and self.presence.own():
                with suppress(RumorwatchError), sending(self._cluster) as deliver:
                    while (seats := self.presence.own()) and not ended.is_set():
                        message = Message(_PRESENCE_KEY, msgspec.json.encode(seats))
                        deliver({(self._cluster.threads, 0): [message]})
                        ended.wait(_PRESENCE_SECONDS)


def _name_of(partition: Any) -> str:
    return f"{partition.topic}:{partition.partition}"


@contextmanager
def kafka_console(
    cluster: Cluster, folder: Path, model: Path | None = None
) -> Iterator[KafkaConsole]:
    """`model` is the workers' own, which is needed only to teach it."""
    with open_store(folder / STORE_FILE) as store:
        yield KafkaConsole(cluster, store, folder, model)
