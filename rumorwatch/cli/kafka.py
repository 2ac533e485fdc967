"""The commands that run or feed workers: `worker`, `replay`, `report` and `rollout`."""

import os
import secrets
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rumorwatch.cli import dead_letters, options
from rumorwatch.cli.reading import Reading
from rumorwatch.cli.scoring import Scoring
from rumorwatch.cli.terminal import Rejections, progress_bar, show_logs, stderr, stdout
from rumorwatch.errors import RumorwatchError

Partitions = Annotated[
    int | None,
    Option(
        envvar="RUMORWATCH_PARTITIONS",
        min=1,
        help="For topics that do not exist yet: the most workers that can share them.",
        show_default="8",
    ),
]


def worker(
    scoring: Scoring,
    broker: options.Broker,
    app: options.App = "rumorwatch",
    partitions: Partitions = None,
    state: Annotated[
        Path | None,
        Option(
            envvar="RUMORWATCH_STATE",
            help="Where RocksDB is kept, in place of your state folder.",
            file_okay=False,
            metavar="DIR",
        ),
    ] = None,
    host: Annotated[
        str, Option(envvar="RUMORWATCH_HOST", help="Where /metrics and /health listen.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        Option(
            envvar="RUMORWATCH_METRICS_PORT",
            min=0,
            max=65_535,
            help="Their port.",
            show_default="9470, and up for more workers",
        ),
    ] = None,
    standbys: Annotated[
        int,
        Option(
            envvar="RUMORWATCH_STANDBYS", min=0, help="Warm copies of the state on other workers."
        ),
    ] = 0,
    session_timeout: Annotated[
        float,
        Option(
            envvar="RUMORWATCH_SESSION_TIMEOUT",
            min=1,
            help="Seconds of silence before other workers take over.",
        ),
    ] = 20,
    stall_timeout: Annotated[
        float,
        Option(
            envvar="RUMORWATCH_STALL_TIMEOUT",
            min=1,
            help="Seconds with no progress before it exits.",
        ),
    ] = 180,
    stories: Annotated[
        bool,
        Option(
            envvar="RUMORWATCH_STORIES",
            help="Group cascades into stories. The console and `notify` need them.",
        ),
    ] = True,
) -> None:
    """Score the events in Kafka. Start more workers to scale out."""
    from platformdirs import user_state_path

    from rumorwatch.stream.kafka.cluster import Cluster

    show_logs(service=True)
    cluster = Cluster(broker, app)
    engine = scoring.engine(for_feed=True, stories=stories)

    from rumorwatch.stories.gist import encoders_of
    from rumorwatch.stories.on_kafka import StoryStage
    from rumorwatch.stream.worker.process import WorkerSettings, run_worker

    folder = state or user_state_path("rumorwatch")
    settings = WorkerSettings(
        folder, host, port, partitions, standbys, session_timeout, stall_timeout, scoring.device
    )
    second_stage = StoryStage(cluster, encoders_of(engine.model)) if stories else None
    run_worker(engine, cluster, settings, second_stage)
    os._exit(0)  # All is committed, and taking Python's heap apart would add seconds to a stop.


def replay(
    reading: Reading,
    source: options.Source,
    broker: options.Broker,
    speed: options.Speed = None,
    seed: options.Seed = 0,
    spread: Annotated[
        float, Option(min=0, max=1e9, help="Cascades start within this many seconds of the stream.")
    ] = 86_400,
    max_gap: Annotated[
        float, Option(min=0, help="Shorten a cascade's waits to this many seconds of the stream.")
    ] = 3600,
    until_retweets: Annotated[
        int | None, Option(min=0, help="End each cascade here, with its verdict.", metavar="N")
    ] = None,
    run: Annotated[
        str | None, Option(help="The name that prefixes its cascade ids.", show_default="a new one")
    ] = None,
    app: options.App = "rumorwatch",
    partitions: Partitions = None,
) -> None:
    """Send a source's cascades to Kafka as a live stream, each with its verdict at the end."""
    from rumorwatch.replay.timeline import Staging, stage
    from rumorwatch.stream.kafka.cluster import Cluster, require_name
    from rumorwatch.stream.kafka.producer import send
    from rumorwatch.stream.kafka.topics import ensure_topics

    run = run or f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}"
    require_name("--run", run)
    rejections, cluster = Rejections(), Cluster(broker, app)
    opened = reading.open(source, rejections)
    topics = ensure_topics(cluster, partitions)
    staging = Staging(seed, spread, max_gap, until_retweets, run)
    timeline = stage(opened.recordings(), staging, time.time())
    rejections.finish(len(timeline.records))
    with progress_bar(f"Replaying {opened.name}", len(timeline.records)) as bar:
        send(cluster, topics, timeline.paced(speed, 5000), bar.advance)
    stderr.print(f"{opened.name}: sent {len(timeline.records):,} records as the run {run}")


def report(
    folder: Annotated[
        Path, Argument(help="Where to write the curves.", file_okay=False, metavar="DIR")
    ],
    broker: options.Broker,
    run: Annotated[
        str | None,
        Option(help="The replay to report on.", show_default="live cascades, or the only replay"),
    ] = None,
    app: options.App = "rumorwatch",
) -> None:
    """Draw the early-detection curves from what the workers wrote to Kafka."""
    from rumorwatch.cli.tables import print_curves
    from rumorwatch.evaluation.curves import draw_curves, grade
    from rumorwatch.evaluation.histories import from_outputs, of_run, runs_in
    from rumorwatch.evaluation.report import write_report
    from rumorwatch.stream.kafka.cluster import Cluster
    from rumorwatch.stream.kafka.reading import read_outputs, watching_backlog

    cluster = Cluster(broker, app)
    with watching_backlog(cluster) as backlog:
        if waiting := backlog():
            stderr.print(f"The workers have {waiting:,} records still to read; these are left out.")
    histories = from_outputs(read_outputs(cluster))
    runs = runs_in(histories)
    if run is None and len(runs) == 1:
        (run,) = runs
    if runs and run not in runs:
        names = ", ".join(sorted(name or "(live cascades, with no --run)" for name in runs))
        raise RumorwatchError(f"choose a replay with --run: {names}")
    curves = draw_curves(grade(of_run(histories, run)))
    write_report(curves, folder)
    print_curves(stdout, curves)


def rollout(
    file: Annotated[Path, Argument(help="A model file.", metavar="FILE")],
    broker: options.Broker,
    app: options.App = "rumorwatch",
    wait: Annotated[
        float, Option(min=0, help="Seconds to wait for the workers to take it up or refuse it.")
    ] = 600,
) -> None:
    """Hand a model to the workers, with no restart. It takes the place of their --model."""
    from rumorwatch.stream.kafka.cluster import Cluster

    cluster = Cluster(broker, app)

    from rumorwatch.stream.kafka.rollout import roll_out

    if roll_out(cluster, file, wait):
        stderr.print(f"Every partition of {app} now uses {file}.")
    else:
        why = "No worker is running" if wait else "It has not been tried yet"
        stderr.print(f"{file} is sent, and follows the events already there. {why}.")


COMMANDS = (worker, replay, report, rollout, dead_letters.dead_letters, dead_letters.resend)
