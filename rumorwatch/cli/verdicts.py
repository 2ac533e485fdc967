"""`verdicts`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rumorwatch.cli import options
from rumorwatch.cli.terminal import stderr
from rumorwatch.errors import RumorwatchError

if TYPE_CHECKING:
    from rumorwatch.core.recording import Recording
    from rumorwatch.core.records import Verdict


def verdicts(
    state: Annotated[
        Path | None,
        Option(help="The --state of `console` or `score`.", file_okay=False, metavar="DIR"),
    ] = None,
    broker: Annotated[
        str | None, Option(envvar="RUMORWATCH_BROKER", help="Kafka's address.", metavar="HOST:PORT")
    ] = None,
    app: options.App = "rumorwatch",
    file_format: Annotated[
        Literal["csv", "claim-review"],
        Option("--format", help="A spreadsheet, or a schema.org data feed."),
    ] = "csv",
) -> None:
    """Print the verdicts that people have given, each with its source post."""
    from rumorwatch.sources.fact_checks.writing import JudgedPost, as_claim_review, as_csv

    judged = [
        JudgedPost(verdict, recording.source)
        for verdict, recording in _read(state, broker, app)
        if verdict.reviewer is not None
    ]
    write = as_csv if file_format == "csv" else as_claim_review
    sys.stdout.buffer.write(write(judged).encode())
    stderr.print(f"Verdicts with a reviewer: {len(judged):,}")
    if textless := sum(not (each.source and each.source.text) for each in judged):
        fate = "with an empty claim" if file_format == "csv" else "so left out"
        stderr.print(f"On a post whose text is deleted or unknown, {fate}: {textless:,}")


def _read(state: Path | None, broker: str | None, app: str) -> list[tuple["Verdict", "Recording"]]:
    if state is not None:
        from rumorwatch.stream.judged import read_verdicts_in

        return read_verdicts_in(state)
    if broker is None:
        raise RumorwatchError("give --state or --broker")

    from rumorwatch.stream.kafka.cluster import Cluster
    from rumorwatch.stream.kafka.judged import read_verdicts

    return read_verdicts(Cluster(broker, app))
