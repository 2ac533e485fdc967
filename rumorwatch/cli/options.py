"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

CONSOLE_PORT = 8470

Source = Annotated[
    str,
    Argument(
        help="A dataset's name, `simulated`, a folder, an archive, a file, `-` or a wss:// URL.",
        show_default=False,
    ),
]
Model = Annotated[
    Path | None,
    Option(envvar="RUMORWATCH_MODEL", help="A model file, or `lite`, which needs no download."),
]
Every = Annotated[
    int, Option(envvar="RUMORWATCH_EVERY", help="Check a cascade every N retweets.", metavar="N")
]
At = Annotated[
    str,
    Option(
        envvar="RUMORWATCH_AT",
        help="More retweet counts to check at, such as 0,5. 0 is the source post alone.",
        metavar="COUNTS",
    ),
]
FalseAlarms = Annotated[
    float,
    Option(
        envvar="RUMORWATCH_FALSE_ALARMS",
        help="The share of non-rumors that may ever raise an alert.",
    ),
]
Threshold = Annotated[
    float | None,
    Option(envvar="RUMORWATCH_THRESHOLD", help="Alert above this score, in place of that budget."),
]
RumorRich = Annotated[
    bool,
    Option(
        "--rumor-rich",
        envvar="RUMORWATCH_RUMOR_RICH",
        help="Rumors are common in this feed, so its own scores must not raise the threshold.",
    ),
]
Device = Annotated[
    Literal["auto", "cpu", "cuda"], Option(envvar="RUMORWATCH_DEVICE", help="Where the model runs.")
]
Broker = Annotated[
    str, Option(envvar="RUMORWATCH_BROKER", help="Kafka's address.", metavar="HOST:PORT")
]
App = Annotated[
    str, Option(envvar="RUMORWATCH_APP", help="The consumer group, and the topics' prefix.")
]
ConsolePort = Annotated[
    int, Option(envvar="RUMORWATCH_CONSOLE_PORT", min=0, max=65_535, help="The console's port.")
]
Report = Annotated[
    Path | None,
    Option(help="Write the curves here, as CSV and a picture.", file_okay=False, metavar="DIR"),
]
KeptState = Annotated[
    Path | None,
    Option(help="Keep the cascades here, for the next run.", file_okay=False, metavar="DIR"),
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Speed = Annotated[
    float | None,
    Option(min=1e-3, help="Send this many times faster than life, and not flat out.", metavar="X"),
]


def counts(text: str) -> tuple[int, ...]:
    try:
        return tuple(sorted({int(part) for part in text.replace(",", " ").split()}))
    except ValueError:
        raise BadParameter(
            f"expected counts such as 0,10,40, not {text!r}", param_hint="--at"
        ) from None
