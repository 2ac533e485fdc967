"""`score`."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial

from rumorwatch.cli import options
from rumorwatch.cli.desk import FactCheckFiles, file_fact_checks
from rumorwatch.cli.reading import Reading
from rumorwatch.cli.scoring import Scoring, explain_results
from rumorwatch.cli.terminal import Rejections, stderr


def score(
    reading: Reading,
    scoring: Scoring,
    source: options.Source,
    state: options.KeptState = None,
    fact_checks: FactCheckFiles = None,
    report: options.Report = None,
) -> None:
    """Score a source with no broker. Prints checks, alerts and any flags as JSON lines."""
    from rumorwatch.core import wire
    from rumorwatch.core.records import Alert, Check, Output
    from rumorwatch.core.stories import Flag

    rejections = Rejections()
    opened = reading.open(source, rejections, state)
    engine = scoring.engine(for_feed=not opened.is_dataset)

    from rumorwatch.stories.embedded import open_stages

    seen: Counter[type] = Counter()

    def print_results(outputs: Sequence[Output | Flag]) -> None:
        results = [each for each in outputs if isinstance(each, Check | Alert | Flag)]
        sys.stdout.buffer.write(wire.encode_lines(results))
        sys.stdout.buffer.flush()
        seen.update(map(type, results))

    publish = (lambda published: print_results(published.flags)) if fact_checks else None
    with open_stages(engine, state, publish) as pipeline:
        file_fact_checks(fact_checks, partial(pipeline.process, deliver=print_results))
        used = opened.feed(partial(pipeline.process, deliver=print_results), rejections)
        pipeline.finish(print_results)
        if used:
            stderr.print(
                f"{opened.name}: records {used:,}, checks {seen[Check]:,}, alerts {seen[Alert]:,}, "
                f"threshold {pipeline.threshold}"
            )
        explain_results(pipeline)
        rejections.finish(used)
        if report is not None:
            from rumorwatch.cli.tables import print_curves
            from rumorwatch.evaluation.curves import draw_curves, grade
            from rumorwatch.evaluation.histories import from_state
            from rumorwatch.evaluation.report import write_report

            curves = draw_curves(grade(from_state(pipeline.state.view)))
            write_report(curves, report)
            print_curves(stderr, curves)
