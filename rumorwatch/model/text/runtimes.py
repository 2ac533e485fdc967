"""The two ways in which a pretrained encoder's folder is opened and run."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from rumorwatch.errors import EncoderUnavailableError
from rumorwatch.model.text.encoder import Vectors

_PROBE = "Is it TRUE? ¿Es verdad? 本当?"  # Its tokens tell one tokenizer from another.


class Runtime(Protocol):
    sha256: str  # Of what decides its vectors.
    size: int

    def encode(self, texts: Sequence[str], most_tokens: int | None) -> Vectors:
        """At length 1. The encoder's own limit on tokens holds too."""


class Float32:
    """Any sentence-transformers model, as its authors run it."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        import transformers
        from sentence_transformers import SentenceTransformer

        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self._model = model = SentenceTransformer(str(folder), device="cpu", local_files_only=True)
        # Layers' names change between library versions, and BERT's unused pooler may be random.
        digests = sorted(
            hashlib.sha256(weights.detach().float().contiguous().numpy().data).digest()
            for name, weights in model.named_parameters()
            if "pooler" not in name
        )
        tokens = repr(np.asarray(model.preprocess([_PROBE]).get("input_ids", [])).tolist()).encode()
        self.sha256 = hashlib.sha256(b"".join([*digests, tokens])).hexdigest()
        model.to(device)
        self.size = self.encode(["rumor"], None).shape[1]

    def encode(self, texts: Sequence[str], most_tokens: int | None) -> Vectors:
        limit = most_tokens and min(most_tokens, self._model.max_seq_length or most_tokens)
        vectors: Vectors = self._model.encode(
            list(texts),
            normalize_embeddings=True,
            show_progress_bar=False,
            processing_kwargs={"text": {"max_length": limit}} if limit else None,
        )
        return vectors


@cache
def open_runtime(folder: Path, is_int8: bool, device: torch.device) -> Runtime:
    """A GPU runs any encoder in 32 bits, since there that is both exact and fast."""
    if not folder.is_dir():
        raise EncoderUnavailableError(f"the text encoder's folder {folder} is missing")
    try:
        if is_int8 and device.type == "cpu":
            from rumorwatch.model.text.bert.checkpoint import Checkpoint
            from rumorwatch.model.text.bert.int8 import Int8Bert

            return Int8Bert(Checkpoint(folder))
        return Float32(folder, device)
    except Exception as error:  # Each library that reads a part of it has errors of its own.
        kind = "a BERT encoder with mean pooling" if is_int8 else "a text encoder"
        raise EncoderUnavailableError(
            f"cannot load {kind} from {folder}: {first_line(error)}"
        ) from None


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]
