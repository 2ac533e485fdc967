"""Runs an experiment, and keeps each result so that an interrupted rebuild can go on."""

import io
import json
import sys
from contextlib import redirect_stdout, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import rumorwatch
from benchmarks.accuracy import stories, transfer
from rumorwatch.cli.main import app
from rumorwatch.core.files import replacing

KEPT = Path("build/results")
Result = dict[str, Any]


@cache
def _version() -> str:
    """A hash of the code and the shipped models, so that no result outlives a change to them."""
    digest = sha256()
    for folder in (Path(rumorwatch.__file__).parent, Path(__file__).parent):
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".py", ".txt", ".safetensors"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _path(arguments: str) -> Path:
    return KEPT / f"{sha256(f'{_version()} {arguments}'.encode()).hexdigest()[:16]}.json"


def result(arguments: str) -> Result | None:
    path = _path(arguments)
    return json.loads(path.read_bytes()) if path.exists() else None


def run(arguments: str) -> None:
    """`arguments` are those of `rumorwatch evaluate`, or `transfer` or `stories` and then its own.

    Several processes can work through one list: each skips what another has taken.
    """
    KEPT.mkdir(parents=True, exist_ok=True)
    path = _path(arguments)
    with suppress(Timeout), FileLock(path.with_suffix(".lock"), blocking=False):
        if path.exists():
            return
        print(arguments, file=sys.stderr, flush=True)
        with redirect_stdout(io.StringIO()) as printed:
            match arguments.split():
                case ["transfer", *own]:
                    transfer.main(own)
                case ["stories", *own]:
                    stories.main(own)
                case own:
                    app(["evaluate", *own, "--json"], standalone_mode=False)
        with replacing(path) as file:
            file.write(printed.getvalue().encode())
