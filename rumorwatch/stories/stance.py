"""Signs that two similar texts do not say the same: one denies the other, or a detail differs.

Embeddings and shared words cannot tell "the bridge has closed" from "the bridge has not closed".
A false sign only turns a sure match into a suggestion, so these lean toward finding one.
"""

import re
from difflib import SequenceMatcher

from rumorwatch.model.text.doubting import DOUBTING_WORDS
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
_THOUSANDS_MARK = re.compile(r"(?<=\d)[.,](?=\d{3})")
_CLAUSE_END = re.compile(r"[.,;:!?。、]")
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_AS_DIGITS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split(), start=2)}
_OPENING_NO = re.compile(r"^\W*(?:no|nope|nein|n[aã]o|non)\s*[,.!:]")
_NEGATION_REACH = 2  # Words.
_SAME_FRAME = 0.9  # The share of the shorter text that a swap and the shared words must make up.
_LONGEST_SWAP, _SHORT_CLAIM = 3, 6  # Words.


def differ(post: str, claim: str) -> bool:
    """Takes cleaned texts."""
    post_words, claim_words = _content(post), _content(claim)
    shared = set(post_words) & set(claim_words)
    return (
        _debunks(post) != _debunks(claim)
        or _negates(post, shared) != _negates(claim, shared)
        or _have_other_numbers(post_words, claim_words, shared)
        or _swap_a_word(post_words, claim_words)
    )


def _debunks(text: str) -> bool:
    return any(each.search(text) for each in (DOUBTING_WORDS, _DEBUNKING, _OPENING_NO))


def _negates(text: str, shared: set[str]) -> bool:
    """Whether it negates what the two share. Between languages, any negation counts."""
    for found in _NEGATIONS.finditer(text):
        after = _content(_CLAUSE_END.split(text[found.end() :])[0])[:_NEGATION_REACH]
        # At a clause's end, as in German and Japanese, what is negated came before.
        near = after or _content(text[: found.start()])[-2 * _NEGATION_REACH :]
        if len(shared) < 2 or not shared.isdisjoint(near):
            return True
    return False


def _have_other_numbers(first: list[str], second: list[str], shared: set[str]) -> bool:
    """Whether they count one thing differently. Between languages, any number may be that count."""
    ours, theirs = _counts(first), _counts(second)
    own, other = ({number for number, _ in each} for each in (ours, theirs))
    things = [{t for n, t in some if n not in own & other} for some in (ours, theirs)]
    return bool(things[0] & things[1]) or (len(shared) < 3 and all(things))


def _counts(stems: list[str]) -> list[tuple[str, str]]:
    """Each number, with each of the two words after it."""
    return [
        (word, thing)
        for place, word in enumerate(stems)
        if word.isdigit()
        for thing in stems[place + 1 : place + 3] or [""]
    ]


def _swap_a_word(first: list[str], second: list[str]) -> bool:
    """Whether they are one sentence with another name, place or verb in it."""
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    lined_up = sum(block.size for block in matcher.get_matching_blocks())
    shorter = min(len(first), len(second))
    for change, start, end, other_start, other_end in matcher.get_opcodes():
        ours, theirs = first[start:end], second[other_start:other_end]
        fewer, more = sorted([len(ours), len(theirs)])
        # In a short claim each word matters, whatever a post goes on to say in its place.
        is_small = (fewer if shorter <= _SHORT_CLAIM else more) <= min(_LONGEST_SWAP, lined_up)
        is_all = lined_up + fewer >= _SAME_FRAME * shorter
        is_moved = set(ours) <= set(second) or set(theirs) <= set(first)
        if change == "replace" and is_small and is_all and not is_moved:
            return True
    return False


def _content(text: str) -> list[str]:
    """Stems of the words that carry a claim."""
    split = (_AS_DIGITS.get(word, word) for word in words(_THOUSANDS_MARK.sub("", text)))
    kept = (word for word in split if word.isalnum() and word not in _FILLERS)
    return [word if word.isdigit() else word.removesuffix("s")[:5] for word in kept]


_FILLERS = frozenset(
    re.split(
        r"\s+",
        """a an the s t is are was were be been has have had of in on at to and that this it its
        for by with as via just now breaking update urgent news wow omg
        video photo photograph show shows""",
    )
)
