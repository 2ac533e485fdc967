"""Early rumor detection on live retweet cascades."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rumorwatch.core.recording import Recording
    from rumorwatch.core.records import (
        Alert,
        Check,
        Delete,
        Detach,
        Event,
        Evidence,
        FactCheck,
        Merge,
        Profile,
        Verdict,
    )
    from rumorwatch.core.stories import Flag
    from rumorwatch.detector import Detector
    from rumorwatch.errors import BadRecordError, RumorwatchError
    from rumorwatch.library.dataset import Dataset, load
    from rumorwatch.library.evaluating import evaluate
    from rumorwatch.library.result import Result
    from rumorwatch.library.stories import find_stories, match
    from rumorwatch.library.training import TrainedModel, train
    from rumorwatch.model.own.registry import register

__all__ = [
    "Alert",
    "BadRecordError",
    "Check",
    "Dataset",
    "Delete",
    "Detach",
    "Detector",
    "Event",
    "Evidence",
    "FactCheck",
    "Flag",
    "Merge",
    "Profile",
    "Recording",
    "Result",
    "RumorwatchError",
    "TrainedModel",
    "Verdict",
    "evaluate",
    "find_stories",
    "load",
    "match",
    "register",
    "train",
]

_HOMES = {
    "BadRecordError": "errors",
    "Dataset": "library.dataset",
    "Detector": "detector",
    "Flag": "core.stories",
    "Recording": "core.recording",
    "Result": "library.result",
    "RumorwatchError": "errors",
    "TrainedModel": "library.training",
    "evaluate": "library.evaluating",
    "find_stories": "library.stories",
    "load": "library.dataset",
    "match": "library.stories",
    "register": "model.own.registry",
    "train": "library.training",
}

if not TYPE_CHECKING:  # A type checker would otherwise accept any name.

    def __getattr__(name: str) -> object:
        """PyTorch takes seconds to import, so each name is loaded when it is first used."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'core.records')}"), name)

    def __dir__() -> list[str]:
        """So that a notebook completes them."""
        return __all__
