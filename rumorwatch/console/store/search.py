"""Full-text search of source posts, with their authors, links and ids."""

import re
import unicodedata

from rumorwatch.console.posts import readable
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.scrubbing import note_erasure
from rumorwatch.core.briefs import Brief

# These scripts put no spaces between words. Each character is indexed, and found as a phrase.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_SHORTEST_PREFIX = 3
_COMMON_FROM = 2000  # Posts. To find a word as a prefix, FTS5 must first read all its posts.
_MOST_WORDS = 10


def words_of(brief: Brief) -> tuple[str, str]:
    """The index's two columns."""
    parts: list[str | None] = [brief.cascade_id]
    if source := brief.source:
        parts += [readable(source).text, source.user_id, source.handle, source.url]
        parts += source.links or []
    return _spaced(" ".join(filter(None, parts))), "yes" if brief.alert else ""


def reindex(sql: Sql, number: int, old: Brief | None, new: Brief | None) -> None:
    if old and new and (old.source, bool(old.alert)) == (new.source, bool(new.alert)):
        return
    if old is not None:
        sql.execute(
            "INSERT INTO words (words, rowid, post, alerted) VALUES ('delete', ?, ?, ?)",
            [number, *words_of(old)],
        )
        if new is None or new.source != old.source:
            note_erasure(sql)
    if new is not None:
        sql.execute(
            "INSERT INTO words (rowid, post, alerted) VALUES (?, ?, ?)", [number, *words_of(new)]
        )


def find(sql: Sql, text: str, limit: int, only_alerts: bool = False) -> list[int]:
    """The newest cascades that have all these words. A word may be the start of a longer one."""
    words = [word for word in text.split() if any(map(str.isalnum, word))][:_MOST_WORDS]
    if not words:
        return []
    query = " AND ".join([_phrase(sql, word) for word in words] + ["alerted:yes"] * only_alerts)
    return _matching(sql, query, limit)


def _phrase(sql: Sql, word: str) -> str:
    quoted = _spaced(word).replace('"', " ").replace("\0", " ")
    whole = f'post:"{quoted}"'
    ending = re.findall(r"[^\W_]+", quoted)[-1:]
    if not ending or len(ending[0]) < _SHORTEST_PREFIX:
        return whole
    is_common = len(_matching(sql, f'"{ending[0]}"', _COMMON_FROM)) == _COMMON_FROM
    return whole if is_common else f"{whole}*"


def _matching(sql: Sql, query: str, limit: int) -> list[int]:
    rows = sql.execute(
        "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?", [query, limit]
    )
    return [number for (number,) in rows]


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))
