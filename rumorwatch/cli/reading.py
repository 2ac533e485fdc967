"""The options of every command that takes a SOURCE, and the opening of that source."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rumorwatch.cli.terminal import Rejections

if TYPE_CHECKING:
    from rumorwatch.core.recording import Recording
    from rumorwatch.core.source import Source

Format = Annotated[
    Literal["events", "csv", "x", "bluesky", "fact-checks"],
    Option("--format", envvar="RUMORWATCH_FORMAT", help="How a file, a pipe or a feed is written."),
]
_PANEL = "Your own CSV or JSON"


def _renaming(flag: str, what: str, example: str) -> object:
    text = f"Read your {what} as one of ours, as in {example}. Repeat it for more."
    return Option(flag, help=text, metavar="YOURS=OURS", rich_help_panel=_PANEL)


@dataclass(frozen=True, kw_only=True)
class Reading:
    file_format: Format = "events"
    column_names: Annotated[list[str] | None, _renaming("--column", "column", "tweet_id=id")] = None
    kind_names: Annotated[list[str] | None, _renaming("--kind", "kind", "forward=repost")] = None
    label_names: Annotated[list[str] | None, _renaming("--label", "label", "0=non-rumor")] = None
    time_zone: Annotated[
        str | None,
        Option(
            help="For times that have none: UTC, +08:00 or Europe/Berlin.",
            metavar="ZONE",
            rich_help_panel=_PANEL,
        ),
    ] = None
    time_format: Annotated[
        Literal["day-first", "month-first", "seconds", "minutes", "hours"] | None,
        Option(
            help="The order of a date such as 01/02/2026, or the unit of times that are delays.",
            rich_help_panel=_PANEL,
        ),
    ] = None

    def open(self, source: str, rejections: Rejections, memory: Path | None = None) -> "Source":
        """`memory` is a folder in which a platform's feed keeps its cursor and its index."""
        from rumorwatch.sources.fact_checks.entries import HEADINGS
        from rumorwatch.sources.opening import open_source
        from rumorwatch.sources.spellings import FIELDS, Spellings

        spellings = Spellings.from_options(
            self.column_names or (),
            self.kind_names or (),
            self.label_names or (),
            self.time_zone,
            self.time_format,
            tuple(HEADINGS) if self.file_format == "fact-checks" else FIELDS,
        )
        return open_source(source, rejections, self.file_format, memory, spellings=spellings)

    def recordings(self, source: str) -> tuple[str, list["Recording"]]:
        """The source's name, and all its cascades."""
        rejections = Rejections()
        opened = self.open(source, rejections)
        recordings = list(opened.recordings())
        rejections.finish(len(recordings))
        return opened.name, recordings
