"""`stories`, `match` and `beat`."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import Annotated

from typer import Option

from rumorwatch.cli import options
from rumorwatch.cli.desk import BeatOptions, FactCheckFiles, file_fact_checks
from rumorwatch.cli.reading import Reading
from rumorwatch.cli.scoring import Scoring
from rumorwatch.cli.terminal import Rejections, stderr, until_stopped
from rumorwatch.core import wire
from rumorwatch.core.records import Beat, Event, FactCheck, Record
from rumorwatch.errors import RumorwatchError


def stories(
    reading: Reading,
    scoring: Scoring,
    source: options.Source,
    fact_checks: FactCheckFiles = None,
    state: options.KeptState = None,
) -> None:
    """Group a source's cascades by the claim that they spread. Prints each story at the end."""
    rejections = Rejections()
    opened = reading.open(source, rejections, state)
    engine = scoring.engine(for_feed=not opened.is_dataset)

    from rumorwatch.stories.embedded import open_stories
    from rumorwatch.stories.reports import story_reports

    with open_stories(engine, state) as pipeline:
        file_fact_checks(fact_checks, pipeline.process)
        if opened.is_live:
            stderr.print("The stories are printed when you press Ctrl-C.")
            with until_stopped():
                opened.feed(pipeline.process, rejections)
        else:
            rejections.finish(opened.feed(pipeline.process, rejections))
            pipeline.finish()
        _print(reports := story_reports(pipeline))
    cascades = sum(len(report.cascades) for report in reports)
    stderr.print(f"{opened.name}: stories {len(reports):,}, of {cascades:,} cascades with a check")


def match(
    reading: Reading,
    source: options.Source,
    fact_checks: FactCheckFiles = None,
    top: Annotated[
        int, Option(min=1, max=25, help="The most fact-checks to list for a post.", metavar="K")
    ] = 5,
    model: options.Model = None,
    device: options.Device = "auto",
) -> None:
    """Print the fact-checks that each source post is most like."""
    if not fact_checks:
        raise RumorwatchError("give --fact-checks FILE")
    rejections = Rejections()
    opened = reading.open(source, rejections)

    from rumorwatch.stories.reports import Matcher

    matcher = Matcher(Scoring(model=model, device=device).engine().model)
    file_fact_checks(fact_checks, matcher.add)

    def process(records: Sequence[Record]) -> list[tuple[int, str]]:
        matcher.add([each for each in records if isinstance(each, FactCheck)])
        posts = [each for each in records if isinstance(each, Event) and each.kind == "post"]
        _print(matcher.match(posts, top))
        return []

    rejections.finish(opened.feed(process, rejections))


def beat(
    covered: BeatOptions,
    broker: options.Broker,
    app: options.App = "rumorwatch",
    everything: Annotated[bool, Option("--everything", help="Take all limits off.")] = False,
) -> None:
    """Set what the desk covers, in place of the last beat. It limits what is queued and paged."""
    from rumorwatch.stream.kafka.cluster import Cluster
    from rumorwatch.stream.kafka.producer import send_now

    if ((asked := covered.beat()) is None) != everything:
        raise RumorwatchError("give --language, --keyword or --ignore, or else --everything alone")
    send_now(Cluster(broker, app), wire.decode(wire.encode(asked or Beat(time.time()))))
    stderr.print("The beat is sent, and follows the events that the workers have yet to read.")


def _print(results: Iterable[object]) -> None:
    sys.stdout.buffer.write(wire.encode_lines(list(results)))
    sys.stdout.buffer.flush()


COMMANDS = (stories, match, beat)
