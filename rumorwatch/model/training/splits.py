"""Divides labelled cascades into folds, at random or by story.

Scoring imports this module too, so the slow imports wait in the functions that need them.
"""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from rumorwatch.core.recording import Recording

Indices = NDArray[np.int64]
_NEAR_DUPLICATE = 0.6  # Cosine similarity of character n-grams.
_TEXTS_AT_ONCE = 500
# The share of all cascades that a story may gain by joining others. With no limit, a few stock
# phrases of sympathy would make one story of three of PHEME's nine events.
_MOST_GROWTH = 0.05


def random_folds(targets: Sequence[int], folds: int, seed: int) -> list[Indices]:
    """Test folds with the same mix of classes."""
    order = _shuffled_by_class(targets, seed)
    return [np.sort(order[fold::folds]) for fold in range(min(folds, len(order)))]


def random_holdout(targets: Sequence[int], share: float, seed: int) -> Indices:
    """This share of each class."""
    order = _shuffled_by_class(targets, seed)
    taken = np.floor(np.arange(len(order) + 1) * share + 0.5)
    return np.sort(order[np.diff(taken) > 0])


def _shuffled_by_class(targets: Sequence[int], seed: int) -> Indices:
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    return shuffled[np.argsort(np.asarray(targets)[shuffled], kind="stable")]


def story_folds(targets: Sequence[int], stories: Indices, folds: int, seed: int) -> list[Indices]:
    """Test folds that share no story. There are none if there is only one story."""
    from sklearn.model_selection import StratifiedGroupKFold

    folds = min(folds, len(set(stories)), int(np.bincount(targets).max()))
    if folds < 2:
        return []
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # That a rare class is missing from a fold.
        return [test for _, test in splitter.split(targets, targets, stories) if len(test)]


def find_stories(recordings: Sequence[Recording]) -> Indices:
    """Number the stories. Cascades that name none are grouped by author and by similar text.

    Stories with near-duplicate source posts are then joined, as when two datasets each have a
    name for the same claim.
    """
    from scipy.sparse.csgraph import connected_components

    links: list[tuple[int, int]] = []
    first_with: dict[tuple[str, str], int] = {}
    for index, recording in enumerate(recordings):
        if recording.story is not None:
            links.append((index, first_with.setdefault(("story", recording.story), index)))
        elif (source := recording.source) is not None:
            links.append((index, first_with.setdefault(("author", source.user_id), index)))
    copies = near_duplicates(recordings)
    unnamed = np.array([recording.story is None for recording in recordings], dtype=bool)
    ends = np.vstack(
        [np.array(links, np.int64).reshape(-1, 2), copies[unnamed[copies].all(axis=1)]]
    )
    linked = coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(recordings),) * 2)
    stories = np.asarray(connected_components(linked, directed=False)[1], dtype=np.int64)
    return _joined(stories, stories[copies])


def _joined(stories: Indices, pairs: Indices) -> Indices:
    """Joins each pair of stories, those with the most copies first, within `_MOST_GROWTH`."""
    from scipy.cluster.hierarchy import DisjointSet

    sizes, joined = np.bincount(stories), DisjointSet(stories.tolist())
    most_growth = max(_MOST_GROWTH * len(stories), 1)
    distinct, copies = np.unique(np.sort(pairs, axis=1), axis=0, return_counts=True)
    for first, second in distinct[np.argsort(-copies, kind="stable")].tolist():
        parts = sizes[list(joined.subset(first) | joined.subset(second))]
        if parts.sum() - parts.max() <= most_growth:
            joined.merge(first, second)
    return np.unique([joined[story] for story in stories.tolist()], return_inverse=True)[1]


def near_duplicates(recordings: Sequence[Recording]) -> Indices:
    """The pairs of cascades whose source posts say nearly the same, with shape (pairs, 2)."""
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    texts = {
        index: source.text
        for index, recording in enumerate(recordings)
        if (source := recording.source) is not None and source.text
    }
    if len(texts) < 2:
        return np.zeros((0, 2), np.int64)
    counts = HashingVectorizer(
        analyzer="char_wb", ngram_range=(4, 4), alternate_sign=False, dtype=np.float32
    )
    vectors = TfidfTransformer().fit_transform(counts.transform(texts.values()))
    pairs, transposed = [], vectors.T.tocsr()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        similarities = vectors[start : start + _TEXTS_AT_ONCE] @ transposed
        pairs.append(np.argwhere(similarities.toarray() >= _NEAR_DUPLICATE) + np.array([start, 0]))
    found = np.array(list(texts))[np.vstack(pairs)]
    return np.asarray(found[found[:, 0] < found[:, 1]])
