"""`console`."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rumorwatch.cli import options
from rumorwatch.cli.desk import BeatOptions, FactCheckFiles, file_fact_checks
from rumorwatch.cli.reading import Reading
from rumorwatch.cli.scoring import Scoring, explain_results
from rumorwatch.cli.terminal import Rejections, show_logs, stderr, until_stopped
from rumorwatch.errors import RumorwatchError

if TYPE_CHECKING:
    from rumorwatch.console.access import Address


def console(
    reading: Reading,
    scoring: Scoring,
    covered: BeatOptions,
    source: Annotated[
        str | None,
        Argument(help="What to score here, as for `score`. Or give --broker.", show_default=False),
    ] = None,
    broker: Annotated[
        str | None,
        Option(envvar="RUMORWATCH_BROKER", help="Show this Kafka's workers.", metavar="HOST:PORT"),
    ] = None,
    app: options.App = "rumorwatch",
    host: Annotated[
        str,
        Option(
            envvar="RUMORWATCH_HOST", help="Where it listens. Beyond loopback, it needs tokens."
        ),
    ] = "127.0.0.1",
    port: options.ConsolePort = options.CONSOLE_PORT,
    reviewer_header: Annotated[
        str | None,
        Option(
            envvar="RUMORWATCH_REVIEWER_HEADER",
            help="The header in which your proxy names the person who has signed in.",
            metavar="NAME",
        ),
    ] = None,
    speed: options.Speed = None,
    fact_checks: FactCheckFiles = None,
    state: Annotated[
        Path | None,
        Option(
            help="Keep its state here, in place of your state folder.",
            file_okay=False,
            metavar="DIR",
        ),
    ] = None,
    verdicts: Annotated[
        Path,
        Option(
            help="With a SOURCE, add your verdicts to this file.", dir_okay=False, metavar="FILE"
        ),
    ] = Path("verdicts.jsonl"),
) -> None:
    """Review stories and give verdicts in a web page."""
    show_logs(service=True)
    address = console_address(host, port, reviewer_header)
    if source is None:
        if broker is None:
            raise RumorwatchError("give a SOURCE to score here, or --broker for Kafka's workers")
        if fact_checks or covered.beat():
            raise RumorwatchError(
                "with --broker, send fact-checks with `ingest --format fact-checks`, and set the "
                "beat in the page or with `beat`"
            )
        _show_workers(broker, app, address, state, scoring.model)
        return

    if broker is not None:
        stderr.print(f"With a SOURCE, nothing is read from or sent to Kafka at {broker}.")

    from rumorwatch.console.embedded import embedded_console, require_writable
    from rumorwatch.console.server import serving
    from rumorwatch.replay.timeline import Staging, paced_source

    rejections = _WatchedRejections()
    state = state or _folder_for(source, reading, scoring, speed)
    opened = reading.open(source, rejections, state)
    require_writable(verdicts)
    engine = scoring.engine(for_feed=not opened.is_dataset)
    with until_stopped(), embedded_console(engine, state, verdicts, scoring.device) as shown:
        rejections.watcher = shown.note_rejection
        if speed is not None:
            opened = paced_source(opened.name, opened.recordings(), Staging(), speed)
        if beat := covered.beat():
            shown.process([beat])
        file_fact_checks(fact_checks, shown.process)
        with serving(shown, address) as url:
            announce(url)
            stderr.print(f"Its state is kept in {state}, and verdicts are added to {verdicts}.")
            shown.activity = f"Reading {opened.name}"
            rejections.finish(opened.feed(shown.process, rejections))
            shown.finish()
            explain_results(shown.pipeline)
            shown.activity = f"Finished {opened.name}"
            Event().wait()


class _WatchedRejections(Rejections):
    watcher: Callable[[int, str], None] | None = None

    def __call__(self, line: int, reason: str) -> None:
        super().__call__(line, reason)
        if self.watcher is not None:
            self.watcher(line, reason)


def _folder_for(source: str, reading: Reading, scoring: Scoring, speed: float | None) -> Path:
    """A check never changes, so a run that would score otherwise needs a state of its own."""
    from rumorwatch.console.folders import default_parent, folder_for

    path = Path(source).expanduser()
    whole = str(path.resolve()) if source == "-" or path.exists() else source
    given = vars(reading) | vars(replace(scoring, device="auto")) | {"paced": speed is not None}
    defaults = vars(Reading()) | vars(Scoring()) | {"paced": False}
    # Only what differs from the defaults, so that a release with a new option finds the folder.
    chosen = sorted(f"{name}={value}" for name, value in given.items() if value != defaults[name])
    name = "pipe" if source == "-" else "feed" if "://" in source else path.name
    return folder_for(default_parent(), name, " ".join([whole, *chosen]))


def console_address(host: str, port: int, reviewer_header: str | None = None) -> "Address":
    from rumorwatch.console.access import Access, Address

    return Address(host, port, Access.from_environment(os.environ, reviewer_header))


def _show_workers(
    broker: str, app: str, address: "Address", state: Path | None, model: Path | None
) -> None:
    from rumorwatch.console.folders import default_parent, folder_for, own_folder
    from rumorwatch.console.on_kafka import kafka_console
    from rumorwatch.console.server import serving
    from rumorwatch.stream.kafka.cluster import Cluster

    cluster = Cluster(broker, app)
    with (
        until_stopped(),
        own_folder(folder_for(state or default_parent(), app, f"{broker} {app}")) as folder,
        kafka_console(cluster, folder, model) as shown,
        serving(shown, address) as url,
    ):
        announce(url)
        stderr.print(f"Its state is kept in {folder}.")
        shown.follow(Event())


def announce(url: str) -> None:
    stderr.print(f"The console is at {url} until you press Ctrl-C.")
