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
from rumorwatch.model.text.terms import MAX_CHARACTERS


class Pretrained(TextEncoder):
    """It learns nothing here, so training texts' vectors are kept on disk for the next run.

    It runs in 32 bits: in bf16 or dynamic int8, a text's vector would depend on its batch.
    """

    def __init__(self, name: str) -> None:
        super().__init__()
        self._loaded = load_encoder(name)
        self.register_buffer("_anchor", torch.zeros(0), persistent=False)  # It follows `to`.
        self._training_vectors: dict[int, Vectors] = {}
        self._limits: dict[str, int] = {}
        self.size = self._run(["rumor"]).shape[1]

    def limit_tokens(self, most: int) -> None:
        self._limits = {"max_length": min(most, self._loaded.model.max_seq_length or most)}

    def fit(self, texts: Sequence[str], seed: int) -> None:
        name = "-".join([self._loaded.sha256[:16], *map(str, self._limits.values())])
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
        vectors: Vectors = self._loaded.model.encode(
            [text[:MAX_CHARACTERS] for text in texts],
            normalize_embeddings=True,
            device=str(self._anchor.device),
            show_progress_bar=False,
            processing_kwargs={"text": self._limits} if self._limits else None,
        )
        return vectors


@cache
def _kept_vectors(path: Path) -> dict[int, Vectors]:
    """By the hash of the text. Every fold of a run shares this one dict."""
    with suppress(OSError, ValueError), np.load(path) as kept:
        return dict(zip(kept["keys"].tolist(), kept["vectors"], strict=True))
    return {}
