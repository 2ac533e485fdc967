"""What the state needs of a key-value store."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from rumorwatch.errors import RumorwatchError

Change = tuple[bytes, bytes | None]  # None deletes the key.


class DamagedStateError(RumorwatchError):
    pass


class Store(Protocol):
    def get(self, key: bytes) -> bytes | None: ...

    def get_many(self, keys: list[bytes]) -> list[bytes | None]: ...

    def scan(self, prefix: bytes, start: bytes) -> Iterator[tuple[bytes, bytes]]:
        """The items whose keys have this prefix, in order, from `start` on."""


class MemoryStore(dict[bytes, bytes]):
    """For a part of the state that is small enough to hold whole."""

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        return list(map(self.get, keys))

    def scan(self, prefix: bytes, start: bytes) -> Iterator[tuple[bytes, bytes]]:
        keys = sorted(key for key in self if key.startswith(prefix) and key >= start)
        return ((key, self[key]) for key in keys)

    def write(self, changes: Iterable[Change]) -> None:
        for key, value in changes:
            if value is None:
                self.pop(key, None)
            else:
                self[key] = value
