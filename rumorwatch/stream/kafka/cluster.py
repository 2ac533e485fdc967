"""Where Kafka is, and the names of a deployment's topics."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.kafka.security import security_options


def require_name(option: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise RumorwatchError(
            f"{option} takes up to 100 letters, digits, dots, dashes and underscores, not {name!r}"
        )


@dataclass(frozen=True)
class Cluster:
    """One deployment on one Kafka cluster."""

    brokers: str  # HOST:PORT, or several with commas between.
    app: str = "rumorwatch"  # The consumer group, and the start of each topic's name.
    security: Mapping[str, Any] = field(default_factory=security_options, repr=False)

    def __post_init__(self) -> None:
        require_name("--app", self.app)
        for address in self.brokers.split(","):
            found = re.fullmatch(r"\s*(?:[\w.-]+|\[[\w:.%]+\])(?::(\d{1,5}))?\s*", address)
            if not found or int(found[1] or 0) > 65_535:
                raise RumorwatchError("--broker takes HOST:PORT, or several with commas between")

    @property
    def client_options(self) -> dict[str, Any]:
        servers = [address.strip() for address in self.brokers.split(",")]
        return {"bootstrap_servers": servers, "client_id": self.app, **self.security}

    @property
    def events(self) -> str:
        return f"{self.app}-events"

    @property
    def checks(self) -> str:
        return f"{self.app}-checks"

    @property
    def alerts(self) -> str:
        return f"{self.app}-alerts"

    @property
    def verdicts(self) -> str:
        return f"{self.app}-verdicts"

    @property
    def dead_letters(self) -> str:
        return f"{self.app}-dead-letters"

    @property
    def models(self) -> str:
        return f"{self.app}-models"

    @property
    def changelog(self) -> str:
        return f"{self.app}-cascades-changelog"

    @property
    def briefs(self) -> str:
        return f"{self.app}-briefs"

    @property
    def threads(self) -> str:
        return f"{self.app}-threads"

    @property
    def stories(self) -> str:
        return f"{self.app}-stories"

    @property
    def pages(self) -> str:
        return f"{self.app}-pages"

    @property
    def stories_changelog(self) -> str:
        return f"{self.app}-stories-changelog"

    @property
    def topics(self) -> list[str]:
        """The events topic is first, since others take their partition count from it."""
        results = [self.checks, self.alerts, self.verdicts, self.dead_letters, self.threads]
        return [self.events, *results, self.changelog, *self.unpartitioned]

    @property
    def unpartitioned(self) -> list[str]:
        return [self.models, self.briefs, self.stories, self.pages, self.stories_changelog]

    @property
    def compacted(self) -> list[str]:
        return [self.changelog, self.threads, self.briefs, self.stories, self.stories_changelog]
