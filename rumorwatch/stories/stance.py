"""Signs that two similar texts do not say the same: one denies the other, or a detail differs.

Embeddings and shared words cannot tell "the bridge has closed" from "the bridge has not closed".
A false sign only turns a sure match into a suggestion, so these lean toward finding one.
"""

import re
from difflib import SequenceMatcher

from rumorwatch.model.architectures.fusion.general.phrases import DOUBTING_WORDS
from rumorwatch.model.text.terms import words

_DEBUNKING = re.compile(
    r"""
    \b(?: fact[\ -]?check\w* | den(?:y|ies|ied|ial) | refut\w* | rebut\w* | dismiss\w* | disprov\w*
    | baseless | bogus | myth | lie | lies | lying | mislead\w* | falsely | wrong(?:ly)? | incorrect
    | correction | retract\w* | nonsense | made\ up | no\ (?:evidence|proof|truth|sign) | snopes
    | conspiracy\ theor\w* | contrary\ to | despite\ (?:claims|reports) | scam | fraudulent
    | desmient\w* | desmente\w* | niega\w* | nega | d[ée]ment\w* | widerleg\w* | faktencheck
    | smenti\w* | опроверг\w* )(?!\w)
    | 否定 | 誤り | 事実無根 | 否认 | 澄清 | 並非 | 并非 | 부인
    """,
    re.VERBOSE,
)
_NEGATIONS = re.compile(
    r"""
    \b(?: not | no | never | none | nobody | nothing | neither | nor | cannot | \w+n't
    | (?:is|was|are|were|has|have|did|does|do|ca|wo)nt
    | n[aã]o | nunca | ningu[eé]m | nadie | ning[uú]n\w* | pas | jamais | aucun\w* | nicht | nie
    | kein\w* | nein | non | niet | geen | tidak | bukan | değil | не | нет | لا | لم | ليس
    | नहीं )(?!\w)
    | [不没沒未无無] | ない | ません | なかった | 않 | 없 | 아니
    """,
    re.VERBOSE,
)
_NUMBER = re.compile(r"\d+(?:[.,]\d{3})*")
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_AS_DIGITS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split(), start=2)}
_OPENING_NO = re.compile(r"^\W*(?:no|nope|nein|n[aã]o|non)\s*[,.!:]")
_NEGATION_REACH = 20  # Characters.
_SAME_FRAME = 0.6  # The share of two texts' words that must line up for one to be a swap.
_LONGEST_SWAP = 3


def differ(post: str, claim: str) -> bool:
    """Takes cleaned texts."""
    post_words, claim_words = _content(post), _content(claim)
    shared = set(post_words) & set(claim_words)
    return (
        _debunks(post) != _debunks(claim)
        or _negates(post, shared) != _negates(claim, shared)
        or _have_other_numbers(post, claim)
        or _swap_a_word(post_words, claim_words)
    )


def _debunks(text: str) -> bool:
    return any(each.search(text) for each in (DOUBTING_WORDS, _DEBUNKING, _OPENING_NO))


def _negates(text: str, shared: set[str]) -> bool:
    """Whether it negates what the two share. Between languages, any negation counts."""
    for found in _NEGATIONS.finditer(text):
        # In Japanese and German, what is negated may come first.
        is_english = found[0].isascii() and not found[0].startswith(("nicht", "nie"))
        start = found.end() if is_english else max(found.start() - _NEGATION_REACH, 0)
        near = _content(text[start : found.end() + _NEGATION_REACH])
        if len(shared) < 3 or not shared.isdisjoint(near):
            return True
    return False


def _have_other_numbers(first: str, second: str) -> bool:
    ours, theirs = _numbers(first), _numbers(second)
    return bool(ours - theirs and theirs - ours)


def _numbers(text: str) -> set[str]:
    spelled = {_AS_DIGITS[word] for word in text.split() if word in _AS_DIGITS}
    return spelled | {re.sub(r"\D", "", number) for number in _NUMBER.findall(text)}


def _swap_a_word(first: list[str], second: list[str]) -> bool:
    """Whether they are one sentence with another name, place or verb in it."""
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    lined_up = sum(block.size for block in matcher.get_matching_blocks())
    if lined_up < _SAME_FRAME * min(len(first), len(second)):
        return False
    return any(
        change == "replace"
        and min(end - start, other_end - other_start) <= _LONGEST_SWAP
        and not set(first[start:end]) <= set(second)
        and not set(second[other_start:other_end]) <= set(first)
        for change, start, end, other_start, other_end in matcher.get_opcodes()
    )


def _content(text: str) -> list[str]:
    """Stems of the words that carry a claim."""
    split = (word for word in words(text) if word.isalnum() and word not in _FILLERS)
    return [_AS_DIGITS.get(word, word.removesuffix("s")[:5]) for word in split]


_FILLERS = frozenset(
    re.split(
        r"\s+",
        """a an the s t is are was were be been has have had of in on at to and that this it its
        for by with as via just now breaking update urgent news wow omg""",
    )
)
