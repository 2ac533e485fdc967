"""RocksDB, as both the worker and the embedded runner use it."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, cast

from rocksdict import (
    BlockBasedIndexType,
    BlockBasedOptions,
    BottommostLevelCompaction,
    Cache,
    CompactOptions,
    DBCompressionType,
    Options,
    Rdict,
    WriteBatch,
    WriteOptions,
)

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.state.store import Change, DamagedStateError

_MB = 1024**2
WRITE_BUFFER_BYTES = 8 * _MB


@cache
def _block_cache() -> Cache:
    return Cache(64 * _MB)  # One for all partitions, so that memory does not grow with them.


def open_database(path: Path, *, dense: bool = False) -> Rdict:
    """A `dense` one takes a third less disk, and is slower to read at random."""
    table = BlockBasedOptions()
    table.set_block_cache(_block_cache())
    table.set_bloom_filter(10, False)  # Most cascades are new, so most look-ups miss.
    table.set_cache_index_and_filter_blocks(True)
    # A large file's whole filter does not fit a shard of the cache, and would be read at every get.
    table.set_index_type(BlockBasedIndexType.two_level_index_search())
    table.set_partition_filters(True)
    options = Options(raw_mode=True)
    options.create_if_missing(True)
    if dense:
        table.set_block_size(16 * 1024)
        options.set_compression_type(DBCompressionType.zstd())
        options.set_compression_options(w_bits=-14, level=1, strategy=0, max_dict_bytes=0)
    options.set_block_based_table_factory(table)
    options.set_write_buffer_size(WRITE_BUFFER_BYTES)
    options.set_memtable_prefix_bloom_ratio(0.02)  # These two give the buffer a filter too.
    options.set_memtable_whole_key_filtering(True)
    # Expiry writes little besides deletions, so nothing else would set off a compaction.
    options.add_compact_on_deletion_collector_factory(1000, 500, 0.3)
    options.set_max_open_files(256)
    options.set_keep_log_file_num(2)
    try:
        return Rdict(str(path), options)
    except Exception as error:  # rocksdict raises nothing narrower.
        raise _explained(error, str(path)) from None


class RocksStore:
    def __init__(self, database: Rdict, *, logged: bool = True) -> None:
        """Unless it is `logged`, a kill takes it back to an earlier write."""
        self._database, self._write_options = database, WriteOptions()
        self._write_options.disable_wal = not logged  # type: ignore[method-assign, assignment]

    def get(self, key: bytes) -> bytes | None:
        try:
            return cast(bytes | None, self._database.get(key))
        except Exception as error:
            raise _explained(error, self._database.path()) from None

    def get_many(self, keys: list[bytes]) -> list[bytes | None]:
        try:
            return cast(list[bytes | None], self._database.get(cast(Any, keys)))
        except Exception as error:
            raise _explained(error, self._database.path()) from None

    def scan(self, prefix: bytes, start: bytes) -> Iterator[tuple[bytes, bytes]]:
        cursor = self._database.iter()
        cursor.seek(start)
        while cursor.valid() and (key := cast(bytes, cursor.key())).startswith(prefix):
            yield key, cursor.value()
            cursor.next()
        try:
            cursor.status()
        except Exception as error:
            raise _explained(error, self._database.path()) from None

    def write(self, changes: Iterable[Change]) -> None:
        """All of the changes or none, even if the process is killed."""
        batch = WriteBatch(raw_mode=True)
        for key, value in changes:
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        try:
            self._database.write(batch, self._write_options)
        except Exception as error:
            raise _explained(error, self._database.path()) from None

    def rewrite_files(self) -> None:
        """Afterwards no file holds a value that was overwritten or deleted before this call."""
        options = CompactOptions()
        options.set_bottommost_level_compaction(BottommostLevelCompaction.force_optimized())
        try:
            self._database.flush()  # This also ends the write-ahead log.
            self._database.compact_range(None, None, options)
        except Exception as error:
            raise _explained(error, self._database.path()) from None


def _explained(error: Exception, path: str) -> RumorwatchError:
    if any(sign in str(error) for sign in ("Corruption", "No such file", "Invalid argument")):
        return DamagedStateError(f"the state in {path} is damaged: {error}")
    return RumorwatchError(f"cannot use the state in {path}: {error}")
