"""Holds the fact-checks, and finds those that a post may be about."""

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.records import FactCheck
from rumorwatch.core.stories import Match
from rumorwatch.model.features import Column
from rumorwatch.stories.gist import Gist, Reader, unpacked
from rumorwatch.stories.index import Index
from rumorwatch.stories.similarity import Comparison, Rarities, compare
from rumorwatch.stories.stance import differ
from rumorwatch.stories.store import Filed, StoryState

MAX_FACT_CHECKS = 1_000_000
SUGGESTED_FROM = 0.3
_CANDIDATES = 32
_USUAL_SIMILARITY = 0.2  # Among a few fact-checks, any related one would otherwise stand out.
_SURE_LOG_ODDS, _SURE_WITHOUT_STYLE = 0, 0.5
_TIE = 0.05  # Several publishers may have checked one claim.


class FactChecks:
    def __init__(self, state: StoryState, rarities: Rarities, reader: Reader) -> None:
        self._state, self._rarities, self._reader = state, rarities, reader
        held = rarities.counting(state.claims.stored())
        self._index = Index((number, gist.keys, gist.code) for number, gist in held)

    def file(self, fact_check: FactCheck) -> list[Gist]:
        """Add, replace or withdraw it. Returns the gists of the claims that came or went."""
        state, changed = self._state, []
        if (filed := state.fact_checks.get(fact_check.id)) is not None:
            gist = state.claims[filed.number]
            if filed.fact_check == fact_check and bool(gist.meaning) >= self._reader.has_encoders:
                return []
            changed.append(gist)
            self._rarities.count([gist], -1)
            self._index.remove(filed.number, gist.keys)
            state.claims.put(filed.number, None)
            state.fact_checks.put(fact_check.id, None)
            state.ledger.fact_checks -= 1
        if not fact_check.withdrawn and state.ledger.fact_checks < MAX_FACT_CHECKS:
            gist, number = self._reader.of_fact_check(fact_check), state.take_number()
            changed.append(gist)
            self._rarities.count([gist])
            self._index.add(number, gist.keys, gist.code)
            state.claims.put(number, gist)
            state.fact_checks.put(fact_check.id, Filed(fact_check, number))
            state.ledger.fact_checks += 1
        return changed

    def holds(self, fact_check: FactCheck) -> bool:
        filed = self._state.fact_checks.get(fact_check.id)
        return filed is not None and filed.fact_check == fact_check

    def match(self, post: Gist, top: int) -> list[Match]:
        """The best first."""
        numbers = self._index.candidates(post.keys, post.code, _CANDIDATES)
        if not (claims := [self._state.claims[number] for number in numbers]):
            return []
        comparison = compare(post, claims, self._rarities)
        similarities = _similarities(comparison)
        is_sure = _stand_out(post, comparison, similarities)
        # A post that links to a fact-check is most likely passing on the debunk.
        is_sure &= ~comparison.shares_link.any()
        return [
            _match(
                self._state.fact_checks[claims[index].name].fact_check,
                round(float(similarities[index]), 4),
                bool(is_sure[index]) and not differ(post.text, claims[index].text),
            )
            for index in (-similarities).argsort(kind="stable")[:top].tolist()
        ]


def _similarities(found: Comparison) -> Column:
    """A claim is worded afresh by its checker, and the style encoder was trained to search."""
    in_english = 0.48 * found.wording + 0.12 * found.meaning + 0.4 * found.style
    return np.where(np.isnan(in_english), found.similarity, in_english).clip(0, 1)


def _stand_out(post: Gist, found: Comparison, similarities: Column) -> NDArray[np.bool_]:
    """The best match is sure if it is close, and well ahead of the fourth, which shows how close
    a claim on the same subject comes. A short post needs more, since it matches more by chance.

    The weights are those of a logistic regression on CLEF's training tweets and everyday posts.
    """
    ranked = np.sort(similarities)[::-1]
    usual = max(ranked[3] if len(ranked) > 3 else 0, _USUAL_SIMILARITY)
    length = np.log1p(len(unpacked(post.terms)))
    log_odds = 19.4 * similarities + 15.2 * (similarities - usual) + 1.6 * length - 16.8
    # Those weights were fitted on English, with the encoders.
    is_clear = ~np.isnan(found.style) | (similarities >= _SURE_WITHOUT_STYLE)
    return np.asarray((log_odds > _SURE_LOG_ODDS) & is_clear & (similarities > ranked[0] - _TIE))


def _match(fact_check: FactCheck, similarity: float, sure: bool) -> Match:
    return Match(
        fact_check.id,
        similarity,
        sure,
        fact_check.claim,
        fact_check.label,
        fact_check.title,
        fact_check.rating,
        fact_check.publisher,
        fact_check.url,
    )
