"""Reads collections of labelled posts that have no spread: checked claims, and everyday talk."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath

from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.recording import NEWS_STORY, Recording
from rumorwatch.core.records import Event, Label
from rumorwatch.errors import RumorwatchError
from rumorwatch.sources.datasets.archives import Files, decoded, lines

INVENTED = Path(__file__).with_name("invented")

CLAIMS, _TWEETS = "verified_claims.docs.tsv", "tweets.queries.tsv"
MATCHES, _STATEMENTS, _EVERYDAY = "tweet-vclaim-pairs.qrels", "train.tsv", "train_text.txt"
_INVENTED = ("everyday.txt", "news.txt", "rumor.txt")
_FALSE_RATINGS = ("pants-fire", "false")
_MOST_OF_ONE_TASK = 6000  # Or the 45,000 tweets that were collected for their emoji would be all.
# An embedded tweet ends with its author and its date, which a live post does not.
_SIGNATURE = re.compile(r"\s*—[^—]*\(@\w+\)\s+\w+ \d+, \d{4}\s*$")


def wanted(name: PurePosixPath) -> bool:
    if name.parent.name == INVENTED.name:
        return name.name in _INVENTED
    return name.name in (CLAIMS, _TWEETS, MATCHES, _STATEMENTS, _EVERYDAY)


def read_snopes(files: Files) -> list[Recording]:
    """CLEF's claims, less those that its development tweets spread, which are kept for tests."""
    tested = {row[2] for row in rows(files, f"dev/{MATCHES}", 3)}
    claims = (row[1] for row in rows(files, CLAIMS, 2) if row[0] and row[0] not in tested)
    return labelled_posts("snopes", claims, "rumor")


def read_clef(files: Files, part: str = "train") -> list[Recording]:
    """Tweets that Snopes checked."""
    return labelled_posts("clef", clef_tweets(files, part).values(), "rumor")


def clef_tweets(files: Files, part: str) -> dict[str, str]:
    found = rows(files, f"{part}/{_TWEETS}", 2)
    return {row[0]: _SIGNATURE.sub("", row[1]) for row in found if row[0]}


def read_liar(files: Files) -> list[Recording]:
    """The training statements that PolitiFact rated false. A true one is no sample of a feed."""
    found = rows(files, _STATEMENTS, 3, quoted=False)
    return labelled_posts("liar", (row[2] for row in found if row[1] in _FALSE_RATINGS), "false")


def read_everyday(files: Files) -> list[Recording]:
    """Nobody labelled these as harmless, but few are rumors."""
    posts = []
    for name in sorted(name for name in files if name.name == _EVERYDAY):
        texts = sorted((text for _, text in lines(name, files[name])), key=stable_hash)
        posts += texts[:_MOST_OF_ONE_TASK]
    return labelled_posts("everyday", posts, "non-rumor")


def read_invented(files: Files) -> list[Recording]:
    """Model-written and model-labelled: rumors, and news and talk on the same subjects."""
    texts = {
        name.stem: [text for _, text in lines(name, content)]
        for name, content in files.items()
        if name.parent.name == INVENTED.name
    }
    return [
        *labelled_posts("invented", texts.get("rumor", ()), "false"),
        *labelled_posts("invented", texts.get("news", ()), "non-rumor", NEWS_STORY),
        *labelled_posts("invented", texts.get("everyday", ()), "non-rumor"),
    ]


READERS: dict[str, Callable[[Files], list[Recording]]] = {
    "snopes": read_snopes,
    "clef": read_clef,
    "liar": read_liar,
    "everyday": read_everyday,
    "invented": read_invented,
}


def labelled_posts(
    collection: str, texts: Iterable[str], label: Label, story: str | None = None
) -> list[Recording]:
    """Each distinct text as a cascade with no retweets, by an account of its own."""
    names = {f"{collection}-{stable_hash(text):x}": text for text in texts}
    return [
        Recording(name, [Event("post", name, name, name, 0, text=text)], label, story)
        for name, text in names.items()
    ]


def rows(files: Files, pattern: str, columns: int, quoted: bool = True) -> Iterator[list[str]]:
    for name in sorted(name for name in files if name.match(pattern)):
        table = csv.reader(
            io.StringIO(decoded(name, files[name]), newline=""),
            delimiter="\t",
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        )
        for row in filter(any, table):
            if len(row) < columns:
                raise RumorwatchError(
                    f"{name}, line {table.line_num}: expected {columns} columns with tabs between"
                )
            yield row
