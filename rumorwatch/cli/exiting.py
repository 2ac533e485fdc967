"""Ends the process without freeing PyTorch and the tokenizers, which takes a second."""

import atexit
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def skipping_teardown() -> Iterator[None]:
    """For a command that leaves no file for the garbage collector to close. Threads are still
    joined, and later exit handlers still run. A command that fails ends in the usual way."""
    succeeded = False

    @atexit.register
    def leave() -> None:
        if succeeded:
            os._exit(0)

    try:
        yield
    except SystemExit as end:
        if not end.code:
            sys.stdout.flush()
            sys.stderr.flush()
            succeeded = True
        raise
