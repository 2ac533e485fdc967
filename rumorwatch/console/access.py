"""Who may use the console, and under what name their verdicts go."""

import getpass
import hmac
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Literal, NamedTuple, Self

from rumorwatch.errors import RumorwatchError

TOKEN_VARIABLE = "RUMORWATCH_CONSOLE_TOKEN"
REVIEWERS_VARIABLE = "RUMORWATCH_CONSOLE_REVIEWERS"
MIN_TOKEN_LENGTH = 16
_MAX_NAME_LENGTH = 200


class Identity(NamedTuple):
    name: str
    known_by: Literal["loopback", "shared token", "own token", "proxy"]

    def signature(self, given: str | None) -> str:
        """Someone may say who they are only if nothing else does."""
        return (given or self.name) if self.known_by in ("loopback", "shared token") else self.name


@dataclass(frozen=True)
class Access:
    """With no token of either kind, the console is for its own machine alone."""

    token: str | None = field(default=None, repr=False)
    reviewers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Names by token.
    reviewer_header: str | None = None  # Believed only of a proxy, which shows the shared token.

    def __post_init__(self) -> None:
        tokens = {REVIEWERS_VARIABLE: [*self.reviewers], TOKEN_VARIABLE: [self.token or ""]}
        for variable, some in tokens.items():
            if any(t and not (len(t) >= MIN_TOKEN_LENGTH and t.isascii()) for t in some):
                raise RumorwatchError(
                    f"a token in {variable} needs at least {MIN_TOKEN_LENGTH} ASCII characters"
                )
        if self.reviewer_header and self.token is None:
            raise RumorwatchError(
                f"--reviewer-header needs {TOKEN_VARIABLE}, for the proxy to send with it"
            )

    @classmethod
    def from_environment(cls, variables: Mapping[str, str], reviewer_header: str | None) -> Self:
        token = variables.get(TOKEN_VARIABLE, "").strip() or None
        reviewers: dict[str, str] = {}
        entries = variables.get(REVIEWERS_VARIABLE, "").replace("\n", ",").split(",")
        for entry in filter(str.strip, entries):
            name, _, own = (part.strip() for part in entry.partition("="))
            if not (name and own) or own == token or own in reviewers:
                raise RumorwatchError(
                    f"{REVIEWERS_VARIABLE} takes NAME=TOKEN,NAME=TOKEN, with no token used twice"
                )
            reviewers[own] = name[:_MAX_NAME_LENGTH]
        return cls(token, reviewers, reviewer_header)

    @property
    def is_open(self) -> bool:
        return self.token is None and not self.reviewers

    def identify(self, headers: Mapping[str, str]) -> Identity | None:
        if self.is_open:
            return Identity(_login_name(), "loopback")
        given = headers.get("Authorization", "").encode(errors="replace")
        for token, name in self.reviewers.items():
            if hmac.compare_digest(given, f"Bearer {token}".encode()):
                return Identity(name, "own token")
        if self.token is None or not hmac.compare_digest(given, f"Bearer {self.token}".encode()):
            return None
        if self.reviewer_header and (name := headers.get(self.reviewer_header, "").strip()):
            return Identity(name.encode(errors="replace").decode()[:_MAX_NAME_LENGTH], "proxy")
        return Identity("console", "shared token")


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    access: Access = field(default_factory=Access)

    def __post_init__(self) -> None:
        if self.access.is_open and not is_loopback(self.host):
            raise RumorwatchError(
                f"--host {self.host} reaches beyond this machine; "
                f"set {TOKEN_VARIABLE} or {REVIEWERS_VARIABLE}"
            )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _login_name() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return getpass.getuser()
    return "console"
