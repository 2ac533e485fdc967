"""What is compared of a post or a claim: its words, its meaning and its links."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import Event, FactCheck, split_run
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.text.encoder import Encoders, Vectors
from rumorwatch.model.text.hub import DEFAULT_ENCODERS, folder_name
from rumorwatch.model.text.terms import MAX_CHARACTERS, Terms, hashed, terms, words
from rumorwatch.model.trained import Model

CODE_BYTES = 32
_STEPS_TO_ONE = 300  # An embedding has length 1, so few of its numbers come near 127 of these.
_MOST_KEYS = 60
_STEM_LENGTH = 6
_LINK = re.compile(r"https?://[!-~]*[\w/]", re.ASCII)
_HASHTAG = re.compile(r"(?<![\w/&])#\w+")
_TRACKING = re.compile(r"utm_.*|fbclid|gclid|igshid|si|ref|ref_src|smid|s|t")
_OTHER_LETTERS = re.compile(r"[^\W\d_a-z]")
# Short words that are common in other languages with our alphabet, and rare in English.
_OTHER_WORDS = re.compile(
    r"\b(?:que|una?|el|del|por|para|uma|nao|dos|das|der|und|ist|nicht|eine?|les?|des|est|une|pas"
    r"|che|di|il|het|een|niet|yang|dan|bir|och|att|nie|ang|mga|de|en|la|se)\b"
)


class Gist(Struct, array_like=True, gc=False):
    """Hashes are little-endian 32-bit numbers, and embeddings 8-bit ones."""

    name: str  # Of its cascade or its fact-check.
    text: str  # Cleaned. Of a fact-check, the claim alone.
    terms: bytes
    keys: bytes  # The words and links by which it is found.
    links: list[int]
    meaning: bytes = b""  # Empty with no encoder.
    style: bytes = b""  # Also empty for a text that is not in English.
    code: bytes = b""  # The signs of projections of its meaning, by which that is found.


def unpacked(hashes: bytes) -> Terms:
    return np.frombuffer(hashes, "<i4")


class Reader:
    """Makes gists. Call `prepare` first on many texts, so that they are encoded together."""

    def __init__(self, encoders: Encoders) -> None:
        self._encoders = encoders
        self.has_encoders = None not in encoders

    def prepare(self, texts: Iterable[str | None]) -> None:
        cleaned = [clean(text) for text in texts if text]
        meaning, style = self._encoders
        if meaning is not None and style is not None:
            meaning.encode(cleaned)
            style.encode(text for text in cleaned if _is_english(text))

    def of_post(self, cascade_id: str, post: Event | None) -> Gist:
        if post is None:
            return self._gist(cascade_id, "", [])
        in_text = _LINK.findall((post.text or "")[:MAX_CHARACTERS])
        # Its own address is what a quote of it has among its links.
        links = [*(post.links or ()), *in_text, *filter(None, [post.url])]
        return self._gist(cascade_id, post.text or "", links)

    def of_fact_check(self, fact_check: FactCheck) -> Gist:
        links = [fact_check.url] if fact_check.url else []
        gist = self._gist(fact_check.id, headed(fact_check), links)
        gist.text = clean(fact_check.claim)
        return gist

    def _gist(self, name: str, raw: str, links: Sequence[str]) -> Gist:
        text, spelled_out = clean(raw), clean(_HASHTAG.sub(_as_words, raw[:MAX_CHARACTERS]))
        pages = sorted({page for link in links if (page := _page(link))})
        link_keys = hashed(pages)
        keys = np.unique(np.concatenate([hashed(_key_words(spelled_out)), link_keys]))
        gist = Gist(name, text, _packed(terms(spelled_out)), _packed(keys), link_keys.tolist())
        meaning, style = self._encoders
        if text and meaning is not None and style is not None:
            (vector,) = meaning.encode([text])
            gist.meaning = _rounded(vector)
            gist.code = np.packbits(vector @ _directions(len(vector)) > 0).tobytes()
            gist.style = _rounded(style.encode([text])[0]) if _is_english(text) else b""
        return gist


def encoders_of(model: Model) -> Encoders:
    """The model's own, whose cache has each post already. The similarities' scales are those of the
    default encoders, so with any others, only wording and links are compared."""
    names = getattr(model.base.settings, "encoder", "").split("+")
    if list(map(folder_name, names)) != list(map(folder_name, DEFAULT_ENCODERS)):
        return Encoders()
    encoder = getattr(model.base, "encoder", None)
    return Encoders(*encoder.split()) if encoder else Encoders()


def headed(fact_check: FactCheck) -> str:
    """A fact-check's title often has the words that people use."""
    return f"{fact_check.title or ''} {fact_check.claim}"


def apart_by_run(gist: Gist) -> tuple[bytes, bytes]:
    """A cascade's keys and code, changed so that those of a replay find only that replay's."""
    if (run := split_run(gist.name)[0]) is None:
        return gist.keys, gist.code
    salt = stable_hash(run)
    mask = np.frombuffer(_mask(salt), np.uint8)[: len(gist.code)]
    code = np.frombuffer(gist.code, np.uint8) ^ mask
    return _packed(unpacked(gist.keys) ^ (salt >> 32)), code.tobytes()


def _as_words(hashtag: re.Match[str]) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])|_", " ", hashtag[0])


def _key_words(text: str) -> list[str]:
    """Stems of the longer words, and pairs of characters where a script has no spaces."""
    split = words(text)
    stems = [word[:_STEM_LENGTH] for word in split if len(word) > 2 or word.isdigit()]
    pairs = [a + b for a, b in pairwise(split) if len(a + b) == 2 and not (a + b).isascii()]
    return list(dict.fromkeys(stems + pairs))[:_MOST_KEYS]


def _page(link: str) -> str | None:
    """One spelling of an address. A site's front page says nothing of a claim, and has none."""
    try:
        parts = urlsplit(link)
    except ValueError:
        return None
    query = sorted(pair for pair in parse_qsl(parts.query) if not _TRACKING.fullmatch(pair[0]))
    path = parts.path.rstrip("/")
    return f"{parts.netloc.lower().removeprefix('www.')}{path}?{query}" if path or query else None


def _is_english(text: str) -> bool:
    foreign = len(_OTHER_LETTERS.findall(text)) + 2 * len(_OTHER_WORDS.findall(text))
    return 25 * foreign <= len(text)


def _packed(hashes: NDArray[np.int32]) -> bytes:
    return hashes.astype("<i4").tobytes()


def _rounded(vector: Vectors) -> bytes:
    return np.rint(vector * _STEPS_TO_ONE).clip(-127, 127).astype(np.int8).tobytes()


@cache
def _directions(size: int) -> Vectors:
    """Stored codes depend on these, and NumPy keeps only RandomState's numbers for ever."""
    return np.random.RandomState(0).choice([-1, 1], (size, 8 * CODE_BYTES)).astype(np.float32)


def _mask(salt: int) -> bytes:
    return b"".join(stable_hash(f"{salt} {n}").to_bytes(8) for n in range(CODE_BYTES // 8))
