"""`demo`."""

import sys
import webbrowser
from collections.abc import Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from rumorwatch.cli import data, options
from rumorwatch.cli.console import announce, console_address
from rumorwatch.cli.scoring import Scoring
from rumorwatch.cli.terminal import (
    Rejections,
    printable,
    progress_bar,
    stderr,
    stdout,
    until_stopped,
)
from rumorwatch.errors import RumorwatchError

if TYPE_CHECKING:
    from rumorwatch.core.recording import Recording
    from rumorwatch.core.records import Alert

_DATASET = "twitter15"
_CONSOLE_SPEED = 60


def demo(
    broker: Annotated[
        str | None,
        Option(help="Go through this Kafka broker and a worker.", metavar="HOST:PORT"),
    ] = None,
    speed: options.Speed = None,
    device: options.Device = "auto",
    report: options.Report = None,
    console: Annotated[
        bool, Option("--console", help="Play it in the web console, and give verdicts yourself.")
    ] = False,
    port: options.ConsolePort = options.CONSOLE_PORT,
) -> None:
    """The whole pipeline with no set-up: alerts as they happen, then the curve."""
    from rumorwatch.cli.tables import print_alert_curve, print_curves
    from rumorwatch.core.records import Alert, Output, Verdict
    from rumorwatch.evaluation.curves import draw_curves, grade
    from rumorwatch.evaluation.histories import from_outputs
    from rumorwatch.evaluation.report import write_report
    from rumorwatch.replay.demo import new_app_name, real_cascades, run_on_kafka, simulated_cascades
    from rumorwatch.replay.timeline import Staging, paced_source
    from rumorwatch.sources.datasets.catalog import locate, read_dataset
    from rumorwatch.stream.embedded import open_pipeline
    from rumorwatch.stream.kafka.cluster import Cluster

    if console and (broker or report):
        raise RumorwatchError("--console cannot be combined with --broker or --report")
    cluster = None if broker is None else Cluster(broker, new_app_name())
    real = _has_data()
    with ExitStack() as stack:
        if real:
            dataset = read_dataset(locate(_DATASET), _DATASET)
            model, recordings = stack.enter_context(real_cascades(dataset))
        else:
            with progress_bar("Training on simulated cascades") as bar:
                model, recordings = stack.enter_context(simulated_cascades(bar.advance))
        stdout.print(
            f"Replaying the {len(recordings)} Twitter15 cascades that the model never trained on.\n"
            if real
            else f"Replaying {len(recordings)} simulated cascades, with a model made from others.\n"
        )
        if console:
            _play_in_console(model, recordings, speed or _CONSOLE_SPEED, device, port)
            return
        source = paced_source("the demo", recordings, Staging(), speed)
        by_id = {recording.cascade_id: recording for recording in recordings}
        outputs: list[Output] = []
        bar = stack.enter_context(progress_bar("Cascades finished", len(recordings)))

        def show(some: Iterable[Output]) -> None:
            for output in some:
                outputs.append(output)
                if isinstance(output, Alert):
                    _print_alert(output, by_id[output.cascade_id])
                elif isinstance(output, Verdict):
                    bar.advance(1)

        if cluster is None:
            with open_pipeline(Scoring(model=model, device=device).engine()) as pipeline:
                source.feed(partial(pipeline.process, deliver=show), Rejections())
        else:
            show(stack.enter_context(closing(run_on_kafka(model, source, device, cluster))))

    graded = grade(from_outputs(outputs))
    curves = draw_curves(graded)
    if real:
        print_curves(stdout, curves)
        stdout.print(
            "This hold-out is random, so the model has met most of its stories and accounts. New "
            f"stories are harder: `rumorwatch evaluate {_DATASET} --split story` measures them."
        )
    else:
        print_alert_curve(stdout, graded, [point.retweets for point in curves.curve])
        stdout.print(
            "These cascades are simulated, so this shows how the pipeline works and says nothing "
            f"about accuracy. For a real curve, run `rumorwatch fetch {_DATASET}` first."
        )
    if report is not None:
        write_report(curves, report)


def _play_in_console(
    model: Path, recordings: list["Recording"], speed: float, device: options.Device, port: int
) -> None:
    from rumorwatch.console.embedded import embedded_console
    from rumorwatch.console.server import serving
    from rumorwatch.replay.demo import for_the_console

    with (
        until_stopped(),
        embedded_console(Scoring(model=model, device=device).engine(), device=device) as shown,
        serving(shown, console_address("127.0.0.1", port)) as url,
    ):
        announce(url)
        if stderr.is_terminal:
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        shown.activity = f"Replaying at {speed:g} times life"
        for_the_console(recordings, speed).feed(shown.process, Rejections())
        shown.finish()
        shown.activity = "Replay finished"
        Event().wait()


def _has_data() -> bool:
    from rumorwatch.sources.datasets.catalog import MissingDatasetError, locate

    try:
        locate(_DATASET)
        return True
    except MissingDatasetError:
        stderr.print("Twitter15 was not found in RUMORWATCH_DATA or in your cache.")
    on_terminal = sys.stdin is not None and sys.stdin.isatty() and stderr.is_terminal
    if on_terminal and typer.confirm("Download it from its authors?", default=True, err=True):
        try:
            data.fetch(_DATASET)
            return True
        except RumorwatchError as error:
            stderr.print(printable(str(error)))
    stderr.print("The demo will run on simulated cascades.")
    return False


def _print_alert(alert: "Alert", recording: "Recording") -> None:
    from rich.text import Text

    text = printable((recording.source and recording.source.text) or recording.cascade_id)
    when = f"{alert.retweets:>3} retweets {alert.elapsed_s / 60:>4.0f} min"
    line = Text.assemble(("ALERT", "bold red"), f" {alert.score:.3f} {when}  ", (text, "dim"))
    stdout.print(line, no_wrap=True, overflow="ellipsis")
