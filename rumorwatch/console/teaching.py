"""Teaches the model in use from the desk's verdicts, puts it to work, and goes back."""

import logging
from collections.abc import Callable
from threading import Lock, Thread
from typing import Literal

from msgspec import Struct

from rumorwatch.console.backend import Backend
from rumorwatch.console.posts import answer_key
from rumorwatch.console.store import lists
from rumorwatch.console.store.reading import entries, events
from rumorwatch.core.recording import Recording
from rumorwatch.errors import RumorwatchError

logger = logging.getLogger(__name__)


class Lesson(Struct):
    """How the latest attempt went."""

    state: Literal["none", "working", "taught", "declined", "restored", "failed"]
    verdicts: int = 0
    progress: object = None  # The old model and the new, as `compare` gives them.
    reason: str | None = None


class Teacher:
    """One job at a time, in a thread, since a page's request would not wait for it."""

    def __init__(self, backend: Backend) -> None:
        self.lesson = Lesson("none")
        self._backend, self._busy = backend, Lock()
        self._taught = backend.models / "taught.safetensors"
        self._previous = backend.models / "previous.safetensors"

    @property
    def can_go_back(self) -> bool:
        return self._previous.exists()

    def teach(self, even_if_worse: bool) -> None:
        self._start(lambda: self._teach(even_if_worse))

    def go_back(self) -> None:
        self._start(self._go_back)

    def _start(self, job: Callable[[], Lesson]) -> None:
        def run() -> None:
            try:
                lesson = job()
            except Exception as error:  # Whatever it is, the page must not wait for ever.
                if not isinstance(error, RumorwatchError | OSError):
                    logger.exception("teaching failed")
                lesson = Lesson("failed", reason=str(error))
            self.lesson = lesson
            self._busy.release()

        if self._busy.acquire(blocking=False):
            self.lesson = Lesson("working")
            Thread(target=run, daemon=True).start()

    def _teach(self, even_if_worse: bool) -> Lesson:
        # These bring PyTorch, which a console on Kafka otherwise does without.
        from rumorwatch.model.file import save_model
        from rumorwatch.model.training.learn import MOST_VERDICTS, learn
        from rumorwatch.model.training.progress import compare

        recordings, withdrawn = self._verdicts(MOST_VERDICTS)
        if not recordings:
            raise RumorwatchError("there are no verdicts to learn from yet")
        with self._backend.model_in_use() as old:
            new = learn(old, recordings, withdrawn)
            progress = compare(old, new)
        if progress.why_worse and not even_if_worse:
            return Lesson("declined", len(recordings), progress, progress.why_worse)
        save_model(new, self._taught)
        # A second press with nothing new to learn must not use up the way back.
        if new.judged != old.judged:
            save_model(old, self._previous)
        self._backend.put_to_work(self._taught)
        return Lesson("taught", len(recordings), progress)

    def _go_back(self) -> Lesson:
        if not self.can_go_back:
            raise RumorwatchError("this console has no earlier model")
        self._backend.put_to_work(self._previous)
        self._previous.unlink()
        return Lesson("restored")

    def _verdicts(self, most: int) -> tuple[list[Recording], list[str]]:
        """The judged cascades, oldest first, and the ids of those whose verdicts were undone."""
        recordings = []
        with self._backend.store.reading() as sql:
            for entry in entries(sql, reversed(lists.judged(sql, most))):
                brief = entry.brief
                recording = Recording.judged(brief.cascade_id, events(sql, entry), brief.verdict)
                # A whole dataset is a fair sample, but the part that people chose to judge is not.
                recording.sampled &= answer_key(brief) is None
                recordings.append(recording)
            return recordings, lists.withdrawn(sql)
