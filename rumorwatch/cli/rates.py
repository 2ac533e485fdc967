"""What `train` and `learn` say of a model's threshold."""

from rich.console import Console

from rumorwatch.cli.tables import figure, new_table
from rumorwatch.cli.terminal import printable
from rumorwatch.core.schedule import DEFAULT_FALSE_ALARMS, check_points
from rumorwatch.model.trained import Model, Rates
from rumorwatch.model.training.progress import Progress

_USELESS_RECALL = 0.02


def print_out_of_story(console: Console, model: Model) -> None:
    threshold = model.calibration.threshold(check_points(model.window), DEFAULT_FALSE_ALARMS)
    table = new_table("Source", "Recall", "False alarms")
    for name, rates in model.out_of_story.items():
        table.add_row(printable(name), *_shares(rates))
    console.print(f"At the default threshold of {threshold:g}, on stories that it had not seen:")
    console.print(table)
    all_rates = model.out_of_story.values()
    if sum(r.caught for r in all_rates) < _USELESS_RECALL * sum(r.rumors for r in all_rates):
        console.print("It cannot tell new stories apart, and will alert only on those it knows.")


def print_progress(console: Console, progress: Progress) -> None:
    table = new_table("", "Threshold", "Recall", "False alarms", "AUC")
    for name, each in (("Before", progress.before), ("After", progress.after)):
        table.add_row(name, figure(each.threshold, "g"), *_shares(each.sampled), figure(each.auc))
    console.print(table)
    console.print(
        "Each verdict is scored as if it had not been learned. Recall and false alarms come from "
        "sampled verdicts alone, and the AUC from all."
    )


def _shares(rates: Rates) -> list[str]:
    pairs = (rates.caught, rates.rumors), (rates.false_alarms, rates.harmless)
    return [f"{part / whole:.1%} of {whole:,}" if whole else "-" for part, whole in pairs]
