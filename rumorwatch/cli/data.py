"""`export` and `fetch`."""

import sys
from pathlib import Path
from shutil import copytree
from typing import Annotated

from typer import Argument, Option

from rumorwatch.cli import options
from rumorwatch.cli.reading import Reading
from rumorwatch.cli.terminal import Rejections, progress_bar, stderr
from rumorwatch.errors import RumorwatchError


def export(reading: Reading, source: options.Source) -> None:
    """Print any source as events, one JSON object a line."""
    from rumorwatch.core import wire

    rejections, used = Rejections(), 0
    for records, _ in reading.open(source, rejections).batches():
        sys.stdout.buffer.write(wire.encode_lines(records))
        sys.stdout.buffer.flush()
        used += len(records)
    rejections.finish(used)


def fetch(
    name: Annotated[
        str, Argument(help="A dataset, such as twitter15, or `encoder`.", show_default=False)
    ],
    to: Annotated[
        Path | None,
        Option(help="A folder, in place of your cache.", file_okay=False, metavar="DIR"),
    ] = None,
) -> None:
    """Download a dataset, or the default model's text encoders, from the authors."""
    from rumorwatch.sources.datasets.catalog import DATASETS, cache_folder
    from rumorwatch.sources.datasets.fetch import already_there, fetch

    if (name := name.lower()) == "encoder":
        from rumorwatch.model.text.hub import DEFAULT_ENCODERS, fetch_encoder, folder_name

        for encoder in DEFAULT_ENCODERS:
            folder = fetch_encoder(encoder)
            if to is not None:
                folder = copytree(folder, to / folder_name(encoder), dirs_exist_ok=True)
            stderr.print(f"{folder_name(encoder)} is in {folder}")
        return
    if name not in DATASETS:
        known = ", ".join([*DATASETS, "encoder"])
        raise RumorwatchError(f"unknown dataset {name!r}; choose from {known}")
    if found := already_there(name, to):
        stderr.print(f"{name}: {found[1]:,} cascades are already in {found[0]}")
        return
    folder = to or cache_folder()
    with progress_bar(f"Fetching {name}", None) as bar:
        cascades = fetch(name, folder, bar.show)
    stderr.print(f"{name}: {cascades:,} cascades in {folder}. Credit: {DATASETS[name].credit}")
