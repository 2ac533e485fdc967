"""Full-text search of source posts, with their authors, links and ids."""

import re
import unicodedata

from rumorwatch.console.posts import readable
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.scrubbing import note_erasure
from rumorwatch.core.briefs import Brief

# These scripts put no spaces between words. Each character is indexed, and found as a phrase.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LAST_TERM = re.compile(r"(.*?)([^\W_]{3,})", re.DOTALL)  # A shorter one begins too many.
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_COMMON_FROM = 20_000  # Occurrences. To match a prefix, FTS5 first reads them all.
_MOST_COMPLETIONS = 20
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
    """The newest cascades that have all these words. The last may be the start of a longer one."""
    typed = [word for word in re.split(r"[\s\0]", text) if any(map(str.isalnum, word))]
    words = [_spaced(word).replace('"', " ") for word in typed[:_MOST_WORDS]]
    if not words:
        return []
    phrases = [*(f'"{word}"' for word in words[:-1]), f"({_completed(sql, words[-1])})"]
    query = f"post:({' AND '.join(phrases)})" + " AND alerted:yes" * only_alerts
    rows = sql.execute(
        "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?", [query, limit]
    )
    return [number for (number,) in rows]


def _completed(sql: Sql, word: str) -> str:
    if not (parts := _LAST_TERM.fullmatch(word)):
        return f'"{word}"'
    head, start = parts[1], _as_indexed(parts[2])
    begun = "SELECT term FROM terms WHERE term >= ? AND term < ?"
    end = f"{start}\U0010ffff"
    if not sql.execute(f"{begun} LIMIT 1 OFFSET {_COMMON_FROM}", [start, end]).fetchone():
        return f'"{word}"*'
    phrases: list[str] = []
    while len(phrases) < _MOST_COMPLETIONS and (row := sql.execute(begun, [start, end]).fetchone()):
        phrases.append(f'"{head}{row[0]}"')
        start = f"{row[0]} "
    return " OR ".join(phrases)


def _as_indexed(term: str) -> str:
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", term.lower()))
    return unicodedata.normalize("NFC", bare)


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))
