"""A partition's local copy is thrown away if Faust's recovery could not use it."""

from contextlib import closing
from random import Random

import pytest

from rumorwatch.stream.state import layout
from rumorwatch.stream.worker.replica import Replica, open_or_discard

OFFSET_KEY = b"__offset"


@pytest.mark.parametrize(("is_damaged", "offset"), [(False, 7), (True, -1)])
def test_a_copy_whose_offset_cannot_be_read_starts_afresh(tmp_path, is_damaged, offset):
    with closing(open_or_discard(tmp_path / "copy", OFFSET_KEY)) as database:
        heads = [(layout.head_key(str(n)), Random(n).randbytes(500)) for n in range(500)]
        ledger = layout.LEDGER_KEY, layout.encode(layout.Ledger())
        Replica(database, OFFSET_KEY).apply([*heads, ledger], 7)
    (table,) = tmp_path.rglob("*.sst")
    if is_damaged:  # The offset is in its first block, and the ledger in its last.
        table.write_bytes(bytes(16) + table.read_bytes()[16:])
    with closing(open_or_discard(tmp_path / "copy", OFFSET_KEY)) as database:
        assert Replica(database, OFFSET_KEY).offset == offset
