"""The options that `train` and `evaluate` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import BadParameter, Option

if TYPE_CHECKING:
    from rumorwatch.model.training.train import Recipe

DEFAULT_ARCH = "fusion"

Out = Annotated[Path, Option(help="The model file to write.", dir_okay=False, metavar="FILE")]
Arch = Annotated[
    str,
    Option(
        help="fusion, plrd, glo-pgnn, ens-pgnn, a baseline, or package.module:Class.",
        metavar="NAME",
    ),
]
Task = Annotated[
    Literal["binary", "rumor", "veracity", "four-class"],
    Option(
        help="binary: false rumors against non-rumors. rumor: any rumor against non-rumors. "
        "veracity: false rumors against true ones.",
    ),
]
Encoder = Annotated[
    str | None,
    Option(
        help="For text: none, lsa, lsa-wide, doc2vec, or a sentence-transformers model.",
        metavar="NAME",
    ),
]
Settings = Annotated[
    list[str] | None,
    Option("--set", help="Change one of the architecture's settings.", metavar="NAME=VALUE"),
]
Window = Annotated[int, Option(min=1, max=2000, help="The retweets that the model looks at.")]


def parse_settings(settings: list[str] | None) -> dict[str, str]:
    changes = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise BadParameter(f"expected NAME=VALUE, not {setting!r}", param_hint="--set")
        changes[name.replace("-", "_")] = value
    return changes


def make_recipe(
    arch: str, task: str, window: int, encoder: str | None, settings: list[str] | None
) -> "Recipe":
    from rumorwatch.library import recipes

    return recipes.make_recipe(arch, task, window, encoder, parse_settings(settings))
