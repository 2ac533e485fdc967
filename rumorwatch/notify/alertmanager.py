"""Alertmanager's v2 API, and what a story's page looks like in it."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import requests
from yarl import URL

from rumorwatch.core.records import Evidence
from rumorwatch.core.stories import Page
from rumorwatch.errors import RumorwatchError
from rumorwatch.notify.firing import Firing

logger = logging.getLogger(__name__)

ALERT_NAME = "RumorSpreading"
_ALERTS_IN_A_REQUEST = 500
_TIMEOUT_SECONDS = 10


def web_address(option: str, text: str) -> URL:
    try:
        url = URL(text.strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise RumorwatchError(f"{option} takes a URL that starts with http:// or https://")
    return url


class Alertmanagers:
    """The members of one cluster. Each must be sent every alert, and one is enough to page."""

    def __init__(self, addresses: str, app: str, console: str) -> None:
        self._urls = [
            web_address(
                "--alertmanager", address.strip().rstrip("/").removesuffix("/api/v2/alerts")
            )
            / "api/v2/alerts"
            for address in addresses.split(",")
        ]
        self._app = app
        self._console = str(web_address("--console-url", console)).rstrip("/")
        self._session = requests.Session()

    def deliver(self, alerts: Sequence[Firing]) -> bool:
        bodies = [self._describe(firing) for firing in alerts]
        accepted = [self._post(url, bodies) for url in self._urls]
        return any(accepted)

    def _post(self, url: URL, bodies: list[dict[str, Any]]) -> bool:
        plain = url.with_user(None)  # Errors quote the URL, and so would leak a password.
        for start in range(0, len(bodies), _ALERTS_IN_A_REQUEST):
            try:
                answer = self._session.post(
                    str(plain),
                    json=bodies[start : start + _ALERTS_IN_A_REQUEST],
                    auth=(url.user, url.password or "") if url.user else None,
                    timeout=_TIMEOUT_SECONDS,
                    allow_redirects=False,  # A redirect turns the POST into a GET that succeeds.
                )
            except requests.RequestException as error:
                logger.warning("cannot reach %s: %s", plain, error)
                return False
            if not 200 <= answer.status_code < 300:
                logger.warning("%s answered %d: %r", plain, answer.status_code, answer.text[:200])
                return False
        return True

    def _describe(self, firing: Firing) -> dict[str, Any]:
        """It has no post's text: a pager's copy could not be taken back after a delete."""
        page = firing.page
        link = f"{self._console}/#cascade={quote(page.cascade_id, safe='')}"
        annotations = {"console": link, **_notes(page)}
        return {
            "labels": {
                "alertname": ALERT_NAME,
                "severity": "critical",
                "app": self._app,
                "story": page.story,
                "cascade_id": page.cascade_id,
            },
            "annotations": {name: text for name, text in annotations.items() if text},
            "startsAt": _rfc3339(firing.starts),
            "endsAt": _rfc3339(firing.ends),
            "generatorURL": link,
        }


def _notes(page: Page) -> dict[str, str | None]:
    spread = (
        f"Its story has {page.size:,} {'cascade' if page.size == 1 else 'cascades'} and "
        f"{page.retweets:,} retweets, about {page.speed:,.0f} of them in the last hour."
    )
    notes: dict[str, str | None] = {"verdict": page.verdict}
    if alert := page.alert:
        notes |= {
            "summary": f"A cascade looks like a rumor after {alert.retweets} retweets",
            "description": (
                f"Its score is {alert.score:.3f}, above the threshold of {alert.threshold:.3f}, "
                f"{alert.elapsed_s / 60:.0f} min after the source post. {spread}"
            ),
            "score": str(alert.score),
            "model": alert.model,
            "evidence": _in_words(alert.evidence) if alert.evidence else None,
        }
    if flag := page.flag:
        notes |= {
            "summary": "A debunked claim is spreading",
            "description": f"It repeats what {flag.publisher or 'a check'} found false. {spread}",
            "claim": flag.claim,
            "fact_check": flag.url,
        }
    return notes


def _in_words(evidence: Evidence) -> str:
    parts = [
        f"{title}: {', '.join(f'{name} ({weight:+.2f})' for name, weight in weights.items())}."
        for title, weights in (("Signals", evidence.signals), ("Accounts", evidence.participants))
        if weights
    ]
    if like := evidence.resembles:
        parts.append(f"Resembles {like.cascade_id} ({like.label}, {like.similarity:.2f}).")
    return " ".join(parts)


def _rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
