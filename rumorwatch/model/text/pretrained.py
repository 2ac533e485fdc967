"""Any sentence-transformers model, by its name on the Hugging Face Hub or by its folder."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import torch
from platformdirs import user_cache_path

from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.files import replacing
from rumorwatch.model.text.encoder import TextEncoder, Vectors
from rumorwatch.model.text.hub import load_encoder
from rumorwatch.model.text.runtimes import Runtime
from rumorwatch.model.text.terms import MAX_CHARACTERS


class Pretrained(TextEncoder):
    """It learns nothing here, so training texts' vectors are kept on disk for the next run."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.loaded = load_encoder(name)
        self.register_buffer("_anchor", torch.zeros(0), persistent=False)  # It follows `to`.
        self._training_vectors: dict[int, Vectors] = {}
        self._most_tokens: int | None = None
        self.size = self._runtime.size

    def limit_tokens(self, most: int) -> None:
        self._most_tokens = most

    def fit(self, texts: Sequence[str], seed: int) -> None:
        name = self._runtime.sha256[:16] + (f"-{self._most_tokens}" if self._most_tokens else "")
        path = user_cache_path("rumorwatch") / "vectors" / f"{name}.npz"
        known = self._training_vectors = _kept_vectors(path)
        if new := [text for text in dict.fromkeys(texts) if stable_hash(text) not in known]:
            known.update(zip(map(stable_hash, new), self._run(new), strict=True))
            with suppress(OSError), replacing(path) as file:
                np.savez(file, keys=list(known), vectors=np.stack(list(known.values())))

    def _encode(self, texts: Sequence[str]) -> Vectors:
        vectors = {text: self._training_vectors.get(stable_hash(text)) for text in texts}
        if new := [text for text, vector in vectors.items() if vector is None]:
            vectors.update(zip(new, self._run(new), strict=True))
        return np.array([vectors[text] for text in texts])

    def _run(self, texts: Sequence[str]) -> Vectors:
        return self._runtime.encode([text[:MAX_CHARACTERS] for text in texts], self._most_tokens)

    @property
    def _runtime(self) -> Runtime:
        return self.loaded.on(self.get_buffer("_anchor").device)


@cache
def _kept_vectors(path: Path) -> dict[int, Vectors]:
    """By the hash of the text. Every fold of a run shares this one dict."""
    with suppress(OSError, ValueError), np.load(path) as kept:
        return dict(zip(kept["keys"].tolist(), kept["vectors"], strict=True))
    return {}
