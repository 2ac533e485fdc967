"""Outside programs that some tests need."""

import os
import shutil

import pytest


def require(*names):
    """The path of the first of these on PATH. With none, the test is skipped, or fails in CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"`{names[0]}` is not on PATH")


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
