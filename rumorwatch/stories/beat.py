"""Whether a post is one that a desk covers."""

import re
from collections.abc import Callable

from rumorwatch.core.records import Beat, Event
from rumorwatch.model.text.terms import words

Covers = Callable[[Event | None], bool]


def coverage(beat: Beat) -> Covers:
    """A post whose language is not known passes that test, since most files give none."""
    languages = {_language(tag) for tag in beat.languages}
    ignored = {_account(name) for name in beat.ignored_accounts}
    # A keyword may begin a longer word, so that `vaccin` covers its forms.
    phrases = [re.escape(_spaced(keyword)) for keyword in beat.keywords if keyword.strip()]
    keywords = re.compile("|".join(phrases))

    def covers(post: Event | None) -> bool:
        if post is None:
            return not phrases
        if not ignored.isdisjoint(map(_account, filter(None, [post.user_id, post.handle]))):
            return False
        if languages and post.lang and _language(post.lang) not in {*languages, "und"}:
            return False
        return not phrases or keywords.search(_spaced(post.text or "")) is not None

    return covers


def _language(tag: str) -> str:
    return re.split("[-_]", tag.strip().lower())[0]


def _account(name: str) -> str:
    return name.strip().removeprefix("@").casefold()


def _spaced(text: str) -> str:
    return "".join(f" {word}" for word in words(text))
