"""Applies published records. Each may come twice, and the two stages' come in any order."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from msgspec import msgpack
from msgspec.structs import replace

from rumorwatch.console import posts
from rumorwatch.console.store import search
from rumorwatch.console.store.database import Database, Sql, read_note, write_note
from rumorwatch.console.store.reading import (
    BEAT,
    HEARTBEAT,
    SIMULATED,
    decode_brief,
    pack_events,
    read_beat,
    unpack_events,
)
from rumorwatch.console.store.scrubbing import note_erasure, scrub
from rumorwatch.console.store.standing import restate
from rumorwatch.core.briefs import Brief, Excerpt, Expired
from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import Beat
from rumorwatch.core.stories import Desk, Dropped, Placement, Story
from rumorwatch.errors import RumorwatchError
from rumorwatch.replay.simulator import is_simulated
from rumorwatch.stories.beat import coverage
from rumorwatch.stream.heartbeat import Heartbeat

PLACE = "place"  # The note of how far its reader has come.
_UNSORTED_BELOW = "unsorted below"  # Cascades with lower numbers have yet to meet a new beat.
_SORTED_AT_ONCE = 2000
_SCRUB_SECONDS = 300


class Store(Database):
    """The database, with the rules that keep its rows in step with the records."""

    def apply(self, records: Iterable[object], place: object = None) -> None:
        """`place` is stored with the records, so that the two cannot disagree."""
        with self.writing() as sql:
            with _Update(sql) as update:
                for record in records:
                    update.apply(record)
            if place is not None:
                write_note(sql, PLACE, place)

    def follow_beat(self, ended: Event) -> None:
        """Brings the older cascades into line with a new beat, between other writes."""
        pause = 1.0
        while not ended.wait(pause):
            with suppress(RumorwatchError), self.writing() as sql:  # `apply` reports any failure.
                pause = 1
                if read_note(sql, _UNSORTED_BELOW, int):
                    with _Update(sql) as update:
                        update.sort_some()
                    pause = 0.02

    def keep_scrubbed(self, ended: Event) -> None:
        scrub(self, early_if_quick=True)  # The last process to use it may have been killed.
        while not ended.wait(_SCRUB_SECONDS):
            scrub(self)


@contextmanager
def open_store(path: Path) -> Iterator[Store]:
    with closing(Store(path)) as store:
        ended, jobs = Event(), (store.follow_beat, store.keep_scrubbed)
        threads = [Thread(target=job, args=[ended], daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        try:
            yield store
        finally:
            ended.set()
            for thread in threads:
                thread.join()
            scrub(store, early_if_quick=True)


class _Update:
    """One transaction's records. At its end, each story that they touched is restated once."""

    def __init__(self, sql: Sql) -> None:
        self._sql, self._beat = sql, read_beat(sql)
        self._covers = coverage(self._beat)
        self._touched: set[str] = set()

    def __enter__(self) -> "_Update":
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        for story in sorted(self._touched) if failure is None else ():
            restate(self._sql, story)

    def apply(self, record: object) -> None:
        match record:
            case Brief():
                self._brief(record)
            case Excerpt():
                self._excerpt(record)
            case Expired(cascade_id):
                self._expire(cascade_id)
            case Placement():
                self._place(record.cascade_id, record)
            case Dropped("placement", cascade_id):
                self._place(cascade_id, None)
            case Story():
                self._story(record.story, msgpack.encode(record))
            case Dropped("story", story):
                self._story(story, None)
            case Desk(beat) if beat != self._beat:
                self._change_beat(beat)
            case Heartbeat():
                write_note(self._sql, f"{HEARTBEAT}{record.partition}", record)

    def sort_some(self) -> None:
        """Hold the newest of the cascades that are left against the beat."""
        rows = self._sql.execute(
            "SELECT number, story, on_beat, brief FROM cascades "
            "WHERE number < ? AND brief NOT NULL ORDER BY number DESC LIMIT ?",
            [read_note(self._sql, _UNSORTED_BELOW, int), _SORTED_AT_ONCE],
        ).fetchall()
        for number, story, was_on_beat, brief in rows:
            if self._covers(decode_brief(brief).source) != was_on_beat:
                self._set(number, on_beat=not was_on_beat)
                self._touched.add(story)
        write_note(self._sql, _UNSORTED_BELOW, rows[-1][0] if len(rows) == _SORTED_AT_ONCE else 0)

    def _brief(self, brief: Brief) -> None:
        number, old = self._touch(brief.cascade_id)
        search.reindex(self._sql, number, old, brief)
        verdict, score = posts.desk_verdict(brief), brief.scores[-1][1] if brief.scores else 0
        columns: dict[str, object] = {}
        if old is None:
            columns |= {"day": brief.arrival // 86_400, "lot": stable_hash(brief.cascade_id)}
            if is_simulated(brief.cascade_id):
                write_note(self._sql, SIMULATED, True)
        elif brief.retweets < old.retweets:  # It expired unseen, and has begun again.
            self._sql.execute("DELETE FROM excerpts WHERE cascade = ?", [number])
        if old is None or old.source != brief.source:
            has_text = bool(brief.source and brief.source.text)
            columns |= {"has_text": has_text, "on_beat": self._covers(brief.source)}
        if old is None or bool(old.alert) != bool(brief.alert):
            columns["alerted_at"] = brief.arrival if brief.alert else None
        self._set(
            number,
            retweets=brief.retweets,
            score=score,
            urgency=posts.heat(score * posts.mean_speed(brief), brief.arrival, brief.arrival),
            started=posts.started(brief),
            time=brief.time,
            arrival=brief.arrival,
            label=verdict.label if verdict else None,
            judged_at=verdict.time if verdict else None,
            is_sampled=bool(verdict and verdict.sampled),
            was_withdrawn=not verdict and any(r.outcome == "withdrawn" for r in brief.reviews),
            brief=msgpack.encode(brief),
            **columns,
        )

    def _excerpt(self, excerpt: Excerpt) -> None:
        key = self._row(excerpt.cascade_id)[0], excerpt.number
        query = "SELECT events FROM excerpts WHERE cascade = ? AND number = ?"
        for (stored,) in self._sql.execute(query, key).fetchall():
            if (old := unpack_events(stored)) != excerpt.events[: len(old)]:
                note_erasure(self._sql)
        self._sql.execute(
            "INSERT OR REPLACE INTO excerpts VALUES (?, ?, ?)",
            [*key, pack_events(excerpt.events)],
        )

    def _expire(self, cascade_id: str) -> None:
        number, old = self._touch(cascade_id)
        search.reindex(self._sql, number, old, None)
        self._sql.execute("DELETE FROM excerpts WHERE cascade = ?", [number])
        listed_by = ("brief", "on_beat", "alerted_at", "label", "judged_at", "was_withdrawn")
        self._set(number, **dict.fromkeys(listed_by))
        self._drop_if_empty(number)

    def _place(self, cascade_id: str, placement: Placement | None) -> None:
        """With no placement, a cascade is a story of its own."""
        number, earlier_story, _ = self._row(cascade_id)
        story = placement.story if placement else cascade_id
        self._touched |= {earlier_story, story}
        self._set(
            number,
            story=story,
            is_covered=bool(placement and placement.inherited and placement.inherited.sure),
            is_flagged=bool(placement and placement.flag),
            placement=msgpack.encode(placement) if placement else None,
        )
        if placement is None:
            self._drop_if_empty(number)

    def _story(self, story: str, record: bytes | None) -> None:
        self._sql.execute(
            "INSERT INTO stories (id, record) VALUES (?, ?) "
            "ON CONFLICT (id) DO UPDATE SET record = excluded.record",
            [story, record],
        )
        self._touched.add(story)

    def _change_beat(self, beat: Beat) -> None:
        covers_the_same = replace(beat, time=0) == replace(self._beat, time=0)
        write_note(self._sql, BEAT, beat)
        self._beat, self._covers = beat, coverage(beat)
        if not covers_the_same:
            write_note(self._sql, _UNSORTED_BELOW, 2**62)
            self.sort_some()

    def _touch(self, cascade_id: str) -> tuple[int, Brief | None]:
        number, story, brief = self._row(cascade_id)
        self._touched.add(story)
        return number, decode_brief(brief) if brief else None

    def _row(self, cascade_id: str) -> tuple[int, str, bytes | None]:
        """Its number, story and brief. The row is made if there is none."""
        found = "SELECT number, story, brief FROM cascades WHERE id = ?"
        if row := self._sql.execute(found, [cascade_id]).fetchone():
            return row[0], row[1], row[2]
        made = self._sql.execute("INSERT INTO cascades (id, story) VALUES (?, ?)", [cascade_id] * 2)
        return made.lastrowid or 0, cascade_id, None

    def _set(self, number: int, **columns: object) -> None:
        names = ", ".join(f"{name} = ?" for name in columns)
        self._sql.execute(
            f"UPDATE cascades SET {names} WHERE number = ?", [*columns.values(), number]
        )

    def _drop_if_empty(self, number: int) -> None:
        self._sql.execute(
            "DELETE FROM cascades WHERE number = ? AND brief IS NULL AND placement IS NULL "
            "AND NOT EXISTS (SELECT 1 FROM excerpts WHERE cascade = cascades.number)",
            [number],
        )
