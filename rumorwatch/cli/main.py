"""The `rumorwatch` program."""

import gc
import os
import sys
from contextlib import nullcontext
from importlib.metadata import version
from typing import Annotated

import typer

from rumorwatch.cli import (
    console,
    data,
    demo,
    ingest,
    kafka,
    models,
    notify,
    score,
    stories,
    verdicts,
)
from rumorwatch.cli.exiting import skipping_teardown
from rumorwatch.cli.groups import with_groups
from rumorwatch.cli.terminal import show_logs, stop_with
from rumorwatch.errors import RumorwatchError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    score.score,
    *stories.COMMANDS,
    *kafka.COMMANDS,
    ingest.ingest,
    notify.notify,
    console.console,
    data.export,
    verdicts.verdicts,
    data.fetch,
    *models.COMMANDS,
):
    app.command()(with_groups(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(version("rumorwatch"))
        raise typer.Exit


@app.callback()
def _program(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Catch a rumor while it is still small."""


_CLOSE_ALL_THEY_OPEN = {"score", "stories", "match"}


def main() -> None:
    # The networks are small: a second thread burns a core and gains little.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # Importing makes many objects and no garbage.
    show_logs()
    try:
        with skipping_teardown() if _CLOSE_ALL_THEY_OPEN & set(sys.argv[1:2]) else nullcontext():
            app(prog_name="rumorwatch")
    except RumorwatchError as error:
        stop_with(str(error))
    except OSError as error:
        stop_with(f"{error.filename}: {error.strerror}" if error.filename else str(error))
