import numpy as np

from rumorwatch.stories import index
from rumorwatch.stories.index import Index


def test_what_it_finds_depends_only_on_what_it_holds(monkeypatch):
    rng = np.random.default_rng(0)
    codes = [bytes(rng.integers(0, 2, 32, np.uint8)) for _ in range(300)]  # With many ties.
    held = [(n, rng.choice(40, 5, False).astype("<i4").tobytes(), c) for n, c in enumerate(codes)]
    grown = Index()
    for each in held:
        grown.add(*each)
    for number, keys, _ in held[::3]:
        grown.remove(number, keys)
    rebuilt = Index(each for each in held if each[0] % 3)
    for number, keys, code in held:
        with monkeypatch.context() as patch:
            patch.setattr(index, "_WORTH_FAISS", 0)
            found = rebuilt.candidates(keys, code, 8)
        assert grown.candidates(keys, code, 8) == found
        assert (number in grown.candidates(b"", code, 8)) == (number in found) == bool(number % 3)
