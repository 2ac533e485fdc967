"""Records from anywhere, and the one loop that hands them to whatever processes them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Record

Reject = Callable[[int, str], None]  # Takes a line number and the reason.
Lines = tuple[list[Record], list[int]]  # Records and their line numbers.
# Returns once the records are safe, with the index of each that it refused, and why.
Process = Callable[[Sequence[Record]], Sequence[tuple[int, str]]]

_BATCH_RECORDS = 10_000


@dataclass(frozen=True)
class Source:
    """A dataset, a file, a pipe or a feed, to be read as whole cascades or as a stream."""

    name: str  # With no folder in it, since a model file records it.
    recordings: Callable[[], Iterable[Recording]]
    batches: Callable[[], Iterator[Lines]]  # A quiet live feed gives empty ones.
    is_live: bool = False  # It never ends.
    is_dataset: bool = False  # Labelled, and far richer in rumors than any feed.
    delivered: Callable[[], None] = lambda: None  # Call when all batches so far are safe.

    def feed(self, process: Process, reject: Reject) -> int:
        """Process each batch in turn. Returns how many records were used."""
        used = 0
        for records, lines in self.batches():
            refused = process(records)
            self.delivered()
            for index, reason in refused:
                reject(lines[index], reason)
            used += len(records) - len(refused)
        return used


def in_batches(records: Iterable[Record], size: int = _BATCH_RECORDS) -> Iterator[Lines]:
    """Numbered as the lines that `export` would print."""
    return numbered(map(list, batched(records, size)))


def numbered(batches: Iterable[list[Record]]) -> Iterator[Lines]:
    first = 1
    for batch in batches:
        yield batch, list(range(first, first + len(batch)))
        first += len(batch)
