"""The arguments and options that several commands share."""

import atexit
import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Option

if TYPE_CHECKING:
    from rumorwatch.stream.engine import Engine
    from rumorwatch.stream.policy import Policy

CONSOLE_PORT = 8470

Source = Annotated[
    str,
    Argument(
        help="A dataset's name, `simulated`, a folder, an archive, a file, `-` or a wss:// URL.",
        show_default=False,
    ),
]
Format = Annotated[
    Literal["events", "csv", "x", "bluesky"],
    Option("--format", envvar="RUMORWATCH_FORMAT", help="How a file, a pipe or a feed is written."),
]
Model = Annotated[
    Path | None,
    Option(envvar="RUMORWATCH_MODEL", help="A model file, in place of the shipped one."),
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


def make_policy(every: int, at: str, false_alarms: float, threshold: float | None) -> "Policy":
    from rumorwatch.stream.policy import Policy

    return Policy(every, counts(at), false_alarms, threshold)


def make_engine(model: Path | None, policy: "Policy", device: str) -> "Engine":
    from rumorwatch.model.classifier import choose_device
    from rumorwatch.model.file import SHIPPED_MODEL, load_model
    from rumorwatch.stream.engine import Engine

    engine = Engine(load_model(model or SHIPPED_MODEL).to(choose_device(device)), policy)
    tune_memory()
    return engine


def tune_memory() -> None:
    """For a process that has loaded its libraries, and will now run batches."""
    # Once it has freed one large block, glibc stops handing each batch's arrays back to the kernel.
    bytes(30 * 1024**2)
    # Batches make objects by the million and few cycles, and the libraries' objects never die.
    gc.freeze()
    atexit.register(gc.unfreeze)  # Or torch's extensions report their objects as leaked.
    gc.set_threshold(3000, 5, 2000)  # Survivors move on soon, so that no young pass is long.
