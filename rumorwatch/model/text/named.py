"""Text encoders by name."""

from collections.abc import Iterable, Sequence

import numpy as np
from torch import nn

from rumorwatch.model.text.doc2vec import Doc2Vec
from rumorwatch.model.text.encoder import TextEncoder, Vectors
from rumorwatch.model.text.hub import load_encoder
from rumorwatch.model.text.lsa import LatentSemantics, WideLatentSemantics
from rumorwatch.model.text.pretrained import Pretrained

BUILT_IN = {"lsa": LatentSemantics, "lsa-wide": WideLatentSemantics, "doc2vec": Doc2Vec}


def pinned(name: str) -> str:
    """The name, with the revision and the hash of each pretrained part as it is now."""
    parts = name.split("+")
    return "+".join(part if part in BUILT_IN else load_encoder(part).pinned_name for part in parts)


def make_encoder(name: str) -> TextEncoder:
    """A built-in one, a sentence-transformers model, or several with `+` between them."""
    parts = [BUILT_IN[part]() if part in BUILT_IN else Pretrained(part) for part in name.split("+")]
    return parts[0] if len(parts) == 1 else _SideBySide(parts)


class _SideBySide(TextEncoder):
    def __init__(self, parts: list[TextEncoder]) -> None:
        super().__init__()
        self._parts, self.parts = parts, nn.ModuleList(parts)
        self.size = sum(part.size for part in parts)

    def split(self) -> list[TextEncoder]:
        return self._parts

    def fit(self, texts: Sequence[str], seed: int) -> None:
        for part in self._parts:
            part.fit(texts, seed)

    def encode(self, texts: Iterable[str | None]) -> Vectors:
        """Each part has its own cache."""
        texts = list(texts)
        return np.hstack([part.encode(texts) for part in self._parts])

    _encode = encode
