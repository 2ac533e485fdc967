"""What the page's server needs of the stages, whether they run in this process or on Kafka."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from rumorwatch.console.presence import Presence
from rumorwatch.console.store.writing import Store
from rumorwatch.core.records import Record

if TYPE_CHECKING:
    from rumorwatch.model.trained import Model

_SHOWN_REJECTIONS = 20
_REWRITING = "Paused for a moment, to wipe deleted posts from its file"


class Backend(ABC):
    """Keeps a store filled, and takes people's records and models to the stages."""

    def __init__(self, store: Store, models: Path) -> None:
        self.store, self.presence = store, Presence()
        self.models = models  # The folder for taught models.
        self.activity = "Starting"
        # Until it is, the store may hold text that has since been deleted, so none is shown.
        self.is_caught_up = False
        self.rejected = 0
        self.first_rejections: list[tuple[int, str]] = []

    @property
    def trouble(self) -> str | None:
        """A sentence for people, whenever the page may not be showing the present."""
        return _REWRITING if self.store.is_rewriting else None

    def note_rejection(self, line: int, reason: str) -> None:
        self.rejected += 1
        if len(self.first_rejections) < _SHOWN_REJECTIONS:
            self.first_rejections.append((line, reason))

    @abstractmethod
    def send(self, records: Sequence[Record]) -> None:
        """Returns once they are safe."""

    @abstractmethod
    def model_in_use(self) -> AbstractContextManager["Model"]:
        """No other thread uses it until the block ends."""

    @abstractmethod
    def put_to_work(self, model_file: Path) -> None:
        """Returns once new checks are made with it."""
