"""The numbers of the cascades in each list. Every query walks one index, and stops at its limit."""

from heapq import merge
from itertools import islice
from typing import Literal

from rumorwatch.console.posts import heat
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import as_array

Order = Literal["priority", "score", "size", "latest"]
AlertOrder = Literal["priority", "score", "size"]
Show = Literal["open", "judged", "all"]

COUNTED = {
    "queue": "stories WHERE queued IS NOT NULL",
    "back": "stories WHERE returned IS NOT NULL",
    "judged": "cascades WHERE judged_at IS NOT NULL",
}
_COLUMNS = {"priority": "urgency", "score": "score", "size": "retweets", "latest": "arrival"}
_IS_OPEN = {"open": [True], "judged": [False], "all": [True, False]}
_LEAST_SPEED = 1  # Retweets an hour.
_IN_POOL = "on_beat AND has_text AND day = ?"
_ALERTS = "FROM cascades WHERE alerted_at IS NOT NULL AND (label IS NULL) = ?"


def queued(sql: Sql, order: Order, limit: int) -> list[int]:
    query = f"SELECT queued FROM stories WHERE queued IS NOT NULL ORDER BY {_COLUMNS[order]} DESC"
    return _numbers(sql, query, limit)


def spreading(sql: Sql, now: float, limit: int) -> list[int]:
    query = "SELECT spreading FROM stories WHERE spreading IS NOT NULL AND heat > ?"
    return _numbers(sql, f"{query} ORDER BY heat DESC", limit, heat(_LEAST_SPEED, now, now))


def returned(sql: Sql, limit: int) -> list[int]:
    query = "SELECT returned FROM stories WHERE returned IS NOT NULL ORDER BY arrival DESC"
    return _numbers(sql, query, limit)


def judged(sql: Sql, limit: int = -1) -> list[int]:
    """The latest verdict first."""
    query = "SELECT number FROM cascades WHERE judged_at IS NOT NULL ORDER BY judged_at DESC"
    return _numbers(sql, query, limit)


def newest(sql: Sql, limit: int) -> list[int]:
    query = "SELECT number FROM cascades WHERE brief NOT NULL ORDER BY number DESC"
    return _numbers(sql, query, limit)


def withdrawn(sql: Sql) -> list[str]:
    """The ids of cascades whose verdict was taken back, and which have no other."""
    return [name for (name,) in sql.execute("SELECT id FROM cascades WHERE was_withdrawn")]


def story_of(sql: Sql, number: int) -> str:
    return str(sql.execute("SELECT story FROM cascades WHERE number = ?", [number]).fetchone()[0])


def count(sql: Sql, view: str) -> int:
    return int(sql.execute(f"SELECT count(*) FROM {COUNTED[view]}").fetchone()[0])


def undrawn(sql: Sql, limit: int) -> list[int]:
    """The pool's cascades that have no verdict, the lowest lot first."""
    query = f"SELECT lot, number FROM cascades WHERE {_IN_POOL} AND label IS NULL ORDER BY lot"
    by_day = [sql.execute(f"{query} LIMIT ?", [day, limit]).fetchall() for day in _pool_days(sql)]
    return [number for _, number in islice(merge(*by_day), limit)]


def judged_before(sql: Sql, drawn: int) -> list[int]:
    """The pool's cascades that have a verdict, and a lower lot than this one."""
    query = (
        f"SELECT number FROM cascades WHERE {_IN_POOL} AND label NOT NULL "
        "AND lot < (SELECT lot FROM cascades WHERE number = ?)"
    )
    return [number for day in _pool_days(sql) for number in _numbers(sql, query, -1, day, drawn)]


def _pool_days(sql: Sql) -> list[int]:
    """The pool is the cascades on the beat, with text, that came on the latest two days."""
    (last,) = sql.execute("SELECT max(day) FROM cascades WHERE on_beat AND has_text").fetchone()
    return [] if last is None else [last - 1, last]


def alerts(sql: Sql, show: Show, order: AlertOrder, limit: int) -> list[int]:
    query = f"SELECT {_COLUMNS[order]}, number {_ALERTS} ORDER BY 1 DESC, 2 DESC LIMIT ?"
    parts = [sql.execute(query, [is_open, limit]).fetchall() for is_open in _IS_OPEN[show]]
    return [number for _, number in islice(merge(*parts, reverse=True), limit)]


def alerts_among(sql: Sql, numbers: list[int], show: Show, order: AlertOrder) -> list[int]:
    rows = sql.execute(
        "SELECT number, label IS NULL FROM json_each(?) CROSS JOIN cascades ON number = value "
        f"ORDER BY {_COLUMNS[order]} DESC",
        [as_array(numbers)],
    )
    return [number for number, is_open in rows if is_open in _IS_OPEN[show]]


def count_alerts(sql: Sql, is_open: bool) -> int:
    return int(sql.execute(f"SELECT count(*) {_ALERTS}", [is_open]).fetchone()[0])


def _numbers(sql: Sql, query: str, limit: int, *values: object) -> list[int]:
    return [number for (number,) in sql.execute(f"{query} LIMIT ?", [*values, limit])]
