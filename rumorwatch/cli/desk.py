"""The options that tell the stories stage of a desk's fact-checks and its beat."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from rumorwatch.cli.terminal import Rejections, progress_bar, stderr
from rumorwatch.core.records import Beat, FactCheck

_FACT_CHECKS_AT_ONCE = 500
_PANEL = "The desk's beat"

FactCheckFiles = Annotated[
    list[Path] | None,
    Option(
        "--fact-checks",
        help="Our records, CSV, ClaimReview or Google's replies. Repeat it for more files.",
        dir_okay=False,
        metavar="FILE",
    ),
]


def _beat_option(flag: str, text: str, metavar: str) -> object:
    return Option(flag, help=f"{text} Repeat it for more.", metavar=metavar, rich_help_panel=_PANEL)


@dataclass(frozen=True, kw_only=True)
class BeatOptions:
    languages: Annotated[
        list[str] | None,
        _beat_option("--language", "Only posts in this language, as in en.", "TAG"),
    ] = None
    keywords: Annotated[
        list[str] | None, _beat_option("--keyword", "Only posts with these words.", "WORDS")
    ] = None
    ignored_accounts: Annotated[
        list[str] | None, _beat_option("--ignore", "Leave out this handle or user id.", "ACCOUNT")
    ] = None

    def beat(self) -> Beat | None:
        """None if no option was given."""
        lists = self.languages, self.keywords, self.ignored_accounts
        return Beat(time.time(), *(each or [] for each in lists)) if any(lists) else None


def file_fact_checks(
    paths: list[Path] | None, add: Callable[[Sequence[FactCheck]], object]
) -> None:
    """Read each file, and hand its fact-checks over a few at a time."""
    from rumorwatch.sources.fact_checks.reading import read_fact_checks

    for path in paths or ():
        rejections = Rejections()
        fact_checks = read_fact_checks(path, rejections)
        rejections.finish(len(fact_checks))
        with progress_bar(f"Reading {path.name}", len(fact_checks)) as bar:
            for start in range(0, len(fact_checks), _FACT_CHECKS_AT_ONCE):
                add(some := fact_checks[start : start + _FACT_CHECKS_AT_ONCE])
                bar.advance(len(some))
        stderr.print(f"{path.name}: {len(fact_checks):,} fact-checks")
