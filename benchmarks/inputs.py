"""The models and events that the benchmarks run, and the packages of their peers."""

import subprocess
import sys
from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path

from msgspec import structs
from platformdirs import user_cache_path

from rumorwatch import model as model_package
from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Record
from rumorwatch.replay.timeline import Staging, stage
from rumorwatch.sources.datasets.catalog import locate, read_dataset
from testbed.models import scaled_model

_CACHE = user_cache_path("rumorwatch") / "benchmarks"
_START = 1_700_000_000


def twitter15() -> list[Recording]:
    return list(read_dataset(locate("twitter15"), "twitter15"))


def cloned(recordings: Sequence[Recording], window: int | None, events: int) -> list[Recording]:
    """Cut to the window, so that every event is scored, and repeated under new ids.

    Each copy has its own source text and pace, so that no cache takes it for another.
    """
    clones = []
    for number in count():
        copy, index = divmod(number, len(recordings))
        cut = recordings[index].until(window)
        own = [
            structs.replace(e, text=f"{e.text} {copy}", time=e.time - copy)
            if e.kind == "post"
            else e
            for e in cut.events
        ]
        clones.append(structs.replace(cut, cascade_id=f"{cut.cascade_id}-{copy}", events=own))
        if (events := events - len(cut.events)) <= 0:
            break
    return clones


def lengthened(recording: Recording, times: int) -> Recording:
    """Each retweet comes this many times, under new ids."""
    events = [
        structs.replace(event, id=f"{event.id}-{copy}") if copy else event
        for event in recording.events
        for copy in range(1 if event.kind == "post" else times)
    ]
    return structs.replace(recording, events=events)


def sample(recordings: Sequence[Recording], share: float) -> list[Recording]:
    """Evenly by size, which keeps the mix of scored and unscored events."""
    if share >= 1:
        return list(recordings)
    by_size = sorted(recordings, key=lambda each: len(each.events))
    return [by_size[int((number + 0.5) / share)] for number in range(int(len(by_size) * share))]


def interleaved(recordings: Sequence[Recording]) -> list[Record]:
    """In the order in which `replay` sends them."""
    return stage(recordings, Staging(), _START).records


def twitter15_plrd() -> Path:
    """Trained once for each version of PLRD's code."""
    code = Path(model_package.__file__).with_name("architectures") / "plrd.py"
    path = _CACHE / f"plrd-{sha256(code.read_bytes()).hexdigest()[:12]}.safetensors"
    return path if path.exists() else trained("plrd", "twitter15", path, "--holdout=0.2")


def installed(python: str, *requirements: str) -> Path:
    """The folder of a peer's packages, apart from the project's own, whose pins it would change."""
    if not (folder := _CACHE / requirements[0]).exists():
        partial = folder.with_name(f"installing {folder.name}")
        pip = [python, "-m", "pip", "install", "--quiet", "--upgrade", f"--target={partial}"]
        subprocess.run([*pip, *requirements], check=True, stdout=sys.stderr)
        partial.rename(folder)
    return folder


def trained(arch: str, source: str, path: Path, *options: str) -> Path:
    command = [sys.executable, "-m", "rumorwatch", "train", source, f"--arch={arch}", *options]
    subprocess.run([*command, f"--out={path}"], check=True, stdout=sys.stderr)
    return path


def small_models(folder: Path) -> list[Path]:
    """Two that give different scores and have different windows."""
    first = trained(
        "fusion", "simulated:120:1", folder / "first.safetensors", "--window=50", "--encoder=none"
    )
    return [first, scaled_model(first, folder / "second.safetensors", 0.8, window=30)]
