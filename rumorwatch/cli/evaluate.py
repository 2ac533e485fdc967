"""`evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

from rumorwatch.cli import model_options, options
from rumorwatch.cli.reading import Reading
from rumorwatch.cli.terminal import progress_bar, stdout
from rumorwatch.core.schedule import DEFAULT_EVERY, DEFAULT_FALSE_ALARMS


def evaluate(
    reading: Reading,
    source: options.Source,
    arch: model_options.Arch = model_options.DEFAULT_ARCH,
    task: model_options.Task = "rumor",
    split: Annotated[
        str,
        Option(
            help="story: test on stories that training never saw. time: on later stories, while "
            "learning from verdicts. A file: an earlier folds.csv, or a list of test ids.",
            metavar="random|story|time|FILE",
        ),
    ] = "random",
    at: Annotated[
        str,
        Option(help="The curve's retweet counts.", metavar="COUNTS", show_default="0 and each N"),
    ] = "",
    folds: Annotated[
        int | None, Option(min=2, help="How many.", show_default="5, or one a story for up to 10")
    ] = None,
    test: Annotated[
        str | None,
        Option(help="Train on all of the source, and test on this other one.", metavar="SOURCE"),
    ] = None,
    against: Annotated[
        str | None,
        Option(
            help="Compare with this architecture or these predictions, by McNemar's test.",
            metavar="NAME|FILE.csv",
        ),
    ] = None,
    predictions: Annotated[
        Path | None,
        Option(help="Train nothing, and grade another model's predictions.", metavar="FILE.csv"),
    ] = None,
    encoder: model_options.Encoder = None,
    settings: model_options.Settings = None,
    alerts: Annotated[
        bool, Option(help="Without alerts, nothing is calibrated, which is much faster.")
    ] = True,
    every: options.Every = DEFAULT_EVERY,
    false_alarms: options.FalseAlarms = DEFAULT_FALSE_ALARMS,
    threshold: options.Threshold = None,
    prevalence: Annotated[
        float, Option(min=0, max=1, help="The share of rumors at which to give alerts' precision.")
    ] = 0.02,
    label_share: Annotated[
        float, Option(min=0, max=1, help="On a time split, the cascades that get a verdict.")
    ] = 0.1,
    label_delay: Annotated[
        float, Option(min=0, help="The seconds from a cascade's start to that verdict.")
    ] = 3600,
    sample: Annotated[
        Literal["pgnn"] | None, Option(help="Use the PGNN paper's sample of PHEME.")
    ] = None,
    hide_accounts: Annotated[
        bool, Option("--hide-accounts", help="Give each account another id in every cascade.")
    ] = False,
    paper_graph: Annotated[
        bool,
        Option(
            "--paper-graph",
            help="LEAKS: put the test cascades in the user graph, as PLRD's paper does.",
        ),
    ] = False,
    window: model_options.Window = 200,
    seed: options.Seed = 0,
    seeds: Annotated[
        str, Option(help="Repeat with this many seeds, or with those listed.", metavar="N|3,4,5")
    ] = "1",
    device: options.Device = "auto",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: options.Report = None,
) -> None:
    """Cross-validate an architecture, or grade predictions that were made on the same folds."""
    from rumorwatch.cli.tables import print_evaluation
    from rumorwatch.core import wire
    from rumorwatch.library import evaluating
    from rumorwatch.library.dataset import Dataset

    def read(source: str) -> Dataset:
        name, recordings = reading.recordings(source)
        return Dataset(recordings, name)

    # A wrong name or path should fail before the reading and the training.
    recipe = model_options.make_recipe(arch, task, window, encoder, settings)
    counts, repeats = options.counts(at), _seeds(seeds)
    if report is not None:
        report.mkdir(parents=True, exist_ok=True)
    data, test_data = read(source), None if test is None else read(test)
    with progress_bar("Evaluating") as bar:
        result = evaluating.evaluate(
            data,
            arch,
            task=task,
            split=split,
            at=counts,
            folds=folds,
            test=test_data,
            against=against,
            predictions=predictions,
            settings=recipe.settings,
            alerts=alerts,
            every=every,
            false_alarms=false_alarms,
            threshold=threshold,
            prevalence=prevalence,
            label_share=label_share,
            label_delay=label_delay,
            sample=sample,
            hide_accounts=hide_accounts,
            paper_graph=paper_graph,
            window=window,
            seed=seed,
            seeds=repeats,
            device=device,
            on_progress=bar.advance,
        )
    if as_json:
        print(wire.encode(result.summary).decode())
    else:
        print_evaluation(stdout, result.summary)
    if report is not None:
        result.save(report)


def _seeds(text: str) -> int | list[int]:
    try:
        return [int(seed) for seed in text.split(",")] if "," in text else int(text)
    except ValueError:
        raise BadParameter(
            f"expected a count such as 3, or seeds such as 3,4,5, not {text!r}",
            param_hint="--seeds",
        ) from None
