"""Takes what deletes have erased out of the file's bytes.

SQLite zeroes a row that is replaced. But its words stay in the search index until that is merged,
a row that once moved between pages can leave a copy behind, and the log keeps old pages.
"""

import logging
import time

from rumorwatch.console.store.database import Database, Sql, read_note, write_note
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.state.purge import PURGE_SECONDS

logger = logging.getLogger(__name__)

_ERASED_SINCE = "erased since"  # A note: when the first delete after the last scrub came.
_QUICK_BYTES = 100 * 1024**2  # A file of this size is rewritten in a few seconds.


def note_erasure(sql: Sql) -> None:
    if not read_note(sql, _ERASED_SINCE, float):
        write_note(sql, _ERASED_SINCE, time.time())


def scrub(database: Database, early_if_quick: bool = False) -> None:
    """Nothing can be written meanwhile, so it waits until a delete is some hours old."""
    try:
        with database.reading() as sql:
            since = read_note(sql, _ERASED_SINCE, float)
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            is_early = early_if_quick and sql.execute(query).fetchone()[0] < _QUICK_BYTES
        if since and (is_early or time.time() - since > PURGE_SECONDS):
            rewrite(database)
    except RumorwatchError as error:
        logger.warning("deleted text may still be on the disk: %s", error)


def rewrite(database: Database) -> None:
    database.rewrite(
        "INSERT INTO words (words) VALUES ('optimize'); VACUUM; "
        f"DELETE FROM notes WHERE name = '{_ERASED_SINCE}';"
    )
