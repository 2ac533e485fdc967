"""What every architecture provides, and how one is found by name."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import msgspec
import numpy as np
import torch
from msgspec.structs import asdict
from numpy.typing import NDArray

from rumorwatch.core.cascade import Graph
from rumorwatch.core.records import Label, Resemblance
from rumorwatch.errors import RumorwatchError
from rumorwatch.model import architectures
from rumorwatch.model.examples import Example

Advance = Callable[[float], None]  # Takes the share of a job that was just finished.
# By cascade id: the label, and its class, which is None for a label outside the task.
Corrections = Mapping[str, tuple[Label, int | None]]


def ignore_progress(_share: float) -> None:
    pass


@dataclass(frozen=True)
class Fitting:
    """The circumstances of one training run."""

    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    advance: Advance = ignore_progress
    # The users of each test cascade. Only the PLRD paper's protocol, which leaks, supplies them.
    leaked_participants: Sequence[NDArray[np.int64]] = ()

    def share(self, jobs: int) -> "Fitting":
        """For one of several equal jobs."""
        return replace(self, advance=lambda done: self.advance(done / jobs))


class Classifier(ABC):
    """Built as `Class(settings, class_count)`, and then either fitted or loaded."""

    settings: Any

    @abstractmethod
    def fit(self, examples: Sequence[Example], fitting: Fitting) -> None: ...

    @abstractmethod
    def predict(self, graphs: Sequence[Graph]) -> NDArray[np.float64]:
        """One row of class probabilities for each graph, whatever else is in the batch."""

    def resemblance(self, graph: Graph) -> Resemblance | None:
        """The labelled cascade that this one is most like, for models that remember any."""
        return None

    def relabelled(self, labels: Corrections) -> "Classifier":
        """With these labels for the cascades that it remembers. Itself, if that changes none."""
        return self

    def embed_sources(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Source posts as its encoder gives them. With no encoder, the rows are empty."""
        return np.zeros((len(texts), 0), np.float32)


@dataclass(frozen=True)
class Architecture:
    """A module in `architectures` offers these by name, in a dict called ARCHITECTURES."""

    build: Callable[[Any, int], Classifier]
    settings: Any  # A msgspec Struct, which the model file stores.
    # What it is built around and a dataset may lack, so that an evaluation can say so.
    relies_on: tuple[Literal["profiles", "text", "replies"], ...] = ()


def all_architectures() -> dict[str, Architecture]:
    return _offered_by(_modules())


def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(architectures.__path__)]


def _offered_by(modules: Iterable[str]) -> dict[str, Architecture]:
    found: dict[str, Architecture] = {}
    for module in modules:
        found |= importlib.import_module(f"{architectures.__name__}.{module}").ARCHITECTURES
    return found


def _find(name: str) -> Architecture:
    # Importing them all takes seconds, so a module of the same name is tried first.
    if architecture := _offered_by({name}.intersection(_modules())).get(name):
        return architecture
    from rumorwatch.model.own.registry import find_own, installed_names  # It builds on this module.

    known = all_architectures()
    if (architecture := known.get(name) or find_own(name)) is None:
        raise RumorwatchError(
            f"unknown architecture {name!r}; give your own as package.module:Class, "
            f"or choose from {', '.join([*known, *installed_names()])}"
        )
    return architecture


def find_architecture(name: str, changes: Mapping[str, object] | None = None) -> Architecture:
    """`changes` replace some of its settings, and may be given as text."""
    architecture = _find(name)
    defaults = architecture.settings
    if unknown := (changes or {}).keys() - set(defaults.__struct_fields__):
        raise RumorwatchError(
            f"{name} has no setting {min(unknown)!r}; it has {', '.join(asdict(defaults))}"
        )
    try:
        settings = msgspec.convert(
            asdict(defaults) | dict(changes or {}), type(defaults), strict=False
        )
    except msgspec.ValidationError as error:
        raise RumorwatchError(f"a setting of {name} is wrong: {error}") from None
    return replace(architecture, settings=settings)


def choose_device(name: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`."""
    trouble = None if name == "cpu" else _cuda_trouble()
    if name == "cpu" or (name == "auto" and trouble):
        return torch.device("cpu")
    if trouble:
        raise RumorwatchError(f"--device cuda was asked for, but {trouble}")
    torch.backends.cudnn.allow_tf32 = False  # Its 10 bits would move scores away from the CPU's.
    return torch.device("cuda")


def _cuda_trouble() -> str | None:
    """A GPU that is too old or too new for this build of PyTorch counts as available."""
    if not torch.cuda.is_available():
        return "PyTorch finds no CUDA device"
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except (RuntimeError, AssertionError) as error:
        return f"PyTorch cannot use the GPU: {str(error).splitlines()[0]}"
    return None
