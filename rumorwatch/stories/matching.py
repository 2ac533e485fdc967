"""Holds the fact-checks, and finds those that a post may be about."""

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.records import FactCheck
from rumorwatch.core.stories import Match
from rumorwatch.model.features import Column
from rumorwatch.stories.gist import Gist, Reader
from rumorwatch.stories.index import Index
from rumorwatch.stories.similarity import Comparison, Rarities, compare
from rumorwatch.stories.stance import differ
from rumorwatch.stories.store import Filed, StoryState

MAX_FACT_CHECKS = 1_000_000
SUGGESTED_FROM = 0.35
_CANDIDATES = 25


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
            self._index.remove(filed.number)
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
        numbers = self._index.candidates(post.keys, post.code, max(_CANDIDATES, top))
        if not (claims := [self._state.claims[number] for number in numbers]):
            return []
        comparison = compare(post, claims, self._rarities)
        similarities = _similarities(comparison)
        is_sure = _stand_out(comparison, similarities)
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


def _similarities(comparison: Comparison) -> Column:
    return comparison.similarity


def _stand_out(comparison: Comparison, similarities: Column) -> NDArray[np.bool_]:
    return similarities > 0.6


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
