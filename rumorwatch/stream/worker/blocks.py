"""Which partitions commit together.

A transaction costs the same for one partition or many, but whoever takes a partition must know
every transactional id that could be writing to it. So ids belong to fixed blocks: all the
partitions, each half of them, each half of those, and so on.
"""

from collections.abc import Iterator, Set


def _halves(block: range) -> tuple[range, ...]:
    middle = len(block) // 2
    return (block[:middle], block[middle:]) if middle else ()


def largest_within(block: range, partitions: Set[int]) -> Iterator[range]:
    """The fewest blocks that hold exactly these partitions."""
    if all(number in partitions for number in block):
        yield block
    else:
        for half in _halves(block):
            yield from largest_within(half, partitions)


def overlapping(block: range, partitions: Set[int]) -> Iterator[range]:
    if not partitions.isdisjoint(block):
        yield block
        for half in _halves(block):
            yield from overlapping(half, partitions)
