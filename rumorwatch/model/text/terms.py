"""Splits text in any script into terms, which are kept only as hashes."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

MAX_CHARACTERS = 2000  # The rest of a longer post is not read.

Terms = NDArray[np.int32]
_LINK = re.compile(r"https?://\S+")
# Chinese, Japanese and Thai put no spaces between words, so each character is taken as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0002ffff"
# Python's \w leaves out the vowel signs of Arabic, Hebrew and the Indic scripts.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff"
_WORD = re.compile(
    f"[a-z0-9_]++(?![^\0-\x7f])|[{_UNSPACED}]|(?:[^\\W{_UNSPACED}]|[{_MARKS}])+|\\S"
)  # The first choice only finds plain words sooner.


def words(text: str) -> list[str]:
    """Words, punctuation and emoji, in one case and width, with each link as `url`."""
    text = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold()
    return _WORD.findall(_LINK.sub("url", text))


def hashed(terms: Iterable[str]) -> Terms:
    return np.array([xxh32_intdigest(term.encode()) >> 1 for term in terms], np.int32)


def word_terms(text: str) -> Terms:
    """The words, in order."""
    return hashed(words(text))


def distinct_words(text: str) -> Terms:
    return _distinct(word_terms(text))


def terms(text: str) -> Terms:
    """The distinct words, pairs of words, and runs of four characters within words."""
    split = words(text)
    within = np.frombuffer(b"".join(map(_terms_of_word, split)), np.int32)
    return _distinct(np.concatenate([within, hashed(map(" ".join, pairwise(split)))]))


@lru_cache(maxsize=50_000)
def _terms_of_word(word: str) -> bytes:
    padded = f"\0{word[:40]}\0"
    return hashed([word, *(f"\1{padded[i : i + 4]}" for i in range(len(padded) - 3))]).tobytes()


def _distinct(hashes: Terms) -> Terms:
    """On arrays this short, `np.unique` spends most of its time on its options."""
    hashes.sort()
    first = np.ones(len(hashes), bool)
    np.not_equal(hashes[1:], hashes[:-1], out=first[1:])
    return hashes[first]
