"""Where a console keeps its state."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from rumorwatch.core.cascade import stable_hash

STORE_FILE = "console.sqlite"  # Of a console on Kafka.
_ABANDONED_SECONDS = 86_400


def default_parent() -> Path:
    return Path(os.environ.get("RUMORWATCH_STATE") or user_state_path("rumorwatch"))


def folder_for(parent: Path, name: str, identity: str) -> Path:
    """The same identity always gets the same folder. The name is only for people."""
    plain = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:40]
    return parent / "consoles" / f"{plain}-{stable_hash(ascii(identity)):016x}"


@contextmanager
def own_folder(shared: Path) -> Iterator[Path]:
    """The first numbered folder that no other console is using."""
    with ExitStack() as stack:
        for number in count():
            (folder := shared / str(number)).mkdir(parents=True, exist_ok=True)
            with suppress(Timeout):
                stack.enter_context(FileLock(folder / "lock", blocking=False))
                break
        _remove_abandoned(shared)
        yield folder


def _remove_abandoned(shared: Path) -> None:
    """No delete reaches the file of a console that no longer runs."""
    for file in shared.glob(f"*/{STORE_FILE}"):
        with suppress(OSError):  # It is in use.
            if time.time() - file.stat().st_mtime > _ABANDONED_SECONDS:
                with FileLock(file.with_name("lock"), blocking=False):
                    shutil.rmtree(file.parent)
