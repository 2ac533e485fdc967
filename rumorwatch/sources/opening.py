"""Resolves a command's SOURCE: a dataset, a folder, an archive, a file, `-` or a feed's URL."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from rumorwatch.core.recording import Recording
from rumorwatch.core.source import Lines, Reject, Source, in_batches
from rumorwatch.errors import RumorwatchError
from rumorwatch.replay.simulator import simulate
from rumorwatch.sources import event_file
from rumorwatch.sources.audit import audited
from rumorwatch.sources.datasets.archives import is_archive
from rumorwatch.sources.datasets.catalog import DATASETS, locate, may_hold_dataset, read_dataset
from rumorwatch.sources.fact_checks import reading as fact_checks
from rumorwatch.sources.feeds import bluesky, spreadsheet, x
from rumorwatch.sources.feeds.memory import FeedMemory, open_memory
from rumorwatch.sources.feeds.platform import MAX_MESSAGE_BYTES
from rumorwatch.sources.feeds.translation import Translation
from rumorwatch.sources.json_objects import message_batches, numbered
from rumorwatch.sources.lines import has_end, name_of
from rumorwatch.sources.spellings import Spellings

_Reader = Callable[[Path | None, Reject, Spellings], Iterator[Lines]]
_READERS: dict[str, _Reader] = {
    "events": event_file.read_batches,
    "csv": spreadsheet.read_batches,
    "fact-checks": fact_checks.read_batches,
}
_FORMATS = (*_READERS, "x", "bluesky")
_SIMULATED = re.compile(r"simulated(?::(\d{1,9})(?::(\d{1,9}))?)?")


def open_source(
    text: str,
    reject: Reject,
    file_format: str = "events",
    memory: Path | None = None,
    *,
    spellings: Spellings | None = None,
) -> Source:
    """`memory` is a folder in which a platform's feed keeps its cursor and its index of posts.

    `spellings` names the user's own columns, kinds, labels and times, for CSV and events.
    """
    if file_format not in _FORMATS:
        raise RumorwatchError(f"the format is one of {', '.join(_FORMATS)}; got {file_format!r}")
    path, spellings = Path(text).expanduser(), spellings or Spellings()
    is_file = path.exists() and not path.is_dir()
    is_file &= file_format != "events" or not is_archive(path.name)
    if spellings and not (file_format in _READERS and (is_file or text == "-")):
        raise RumorwatchError(
            "--column, --kind, --label, --time-zone and --time-format are for a file or a pipe "
            "of CSV, events or fact-checks"
        )
    if text.lower().startswith(("ws://", "wss://")):
        return _live_source(text, reject, file_format, memory)
    if text == "-" or is_file:
        return _file_source(None if text == "-" else path, reject, file_format, memory, spellings)
    if file_format != "events":
        raise RumorwatchError(f"there is no file {text!r} to read as --format {file_format}")
    return _dataset_source(text, path)


def _dataset_source(text: str, path: Path) -> Source:
    if (name := text.lower()) in DATASETS and not may_hold_dataset(path):
        found = locate(name)
        return _recorded_source(name, lambda: read_dataset(found, name))
    if asked := _SIMULATED.fullmatch(text):
        return _recorded_source(text, lambda: simulate(int(asked[1] or 300), int(asked[2] or 0)))
    if path.exists():
        return _recorded_source(path.resolve().name, lambda: read_dataset(path))
    holder, _, name = text.rpartition(":")
    if name in DATASETS and holder and (path := Path(holder).expanduser()).exists():
        return _recorded_source(name, lambda: read_dataset(path, name))
    raise RumorwatchError(
        f"there is no file or folder {text!r}, "
        f"and it is not one of {', '.join(DATASETS)} or simulated"
    )


def _file_source(
    path: Path | None, reject: Reject, file_format: str, memory: Path | None, spellings: Spellings
) -> Source:
    name = "standard input" if path is None else path.name

    def read_platform() -> Iterator[Lines]:
        with open_memory(memory) as opened:
            messages = message_batches(path, MAX_MESSAGE_BYTES)
            translation = _translation(file_format, opened, reject)
            yield from translation.of_input(messages, name_of(path), has_end(path))

    def batches() -> Iterator[Lines]:
        read = _READERS.get(file_format)
        found = read(path, reject, spellings) if read else read_platform()
        return audited(found, name, spellings if read else None)

    def recordings() -> list[Recording]:
        if file_format == "fact-checks":
            raise RumorwatchError("fact-checks hold no cascades; give them to `ingest` or `export`")
        return event_file.by_cascade(batches(), reject)

    return Source(name, recordings, batches)


def _translation(file_format: str, memory: FeedMemory, reject: Reject) -> Translation:
    if file_format == "x":
        return Translation(x.X, x.Translator().translate, memory, reject)
    return Translation(bluesky.BLUESKY, partial(bluesky.translate, memory), memory, reject)


def _live_source(address: str, reject: Reject, file_format: str, memory: Path | None) -> Source:
    from rumorwatch.sources.feeds.jetstream import Subscription  # aiohttp is slow to import.

    if file_format != "bluesky":
        raise RumorwatchError("a WebSocket is read as Bluesky's Jetstream; add --format bluesky")
    subscription = Subscription(address)

    def recordings() -> NoReturn:
        raise RumorwatchError("a live feed never ends; record part of it with `export` first")

    def batches() -> Iterator[Lines]:
        with open_memory(memory) as opened:
            subscription.cursor = opened.cursor(subscription.key)
            messages = numbered(subscription.messages())
            yield from _translation(file_format, opened, reject).of_stream(messages)

    def delivered() -> None:
        if subscription.cursor is not None:
            with open_memory(memory) as opened:
                opened.save_cursor(subscription.key, subscription.cursor)

    return Source(subscription.name, recordings, batches, is_live=True, delivered=delivered)


def _recorded_source(name: str, read: Callable[[], Iterable[Recording]]) -> Source:
    return Source(
        name,
        read,
        lambda: in_batches(r for each in read() for r in each.records()),
        is_dataset=True,
    )
