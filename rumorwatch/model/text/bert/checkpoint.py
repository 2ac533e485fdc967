"""Reads a BERT encoder's folder."""

import hashlib
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct
from safetensors import safe_open

from rumorwatch.model.text.bert.tokens import open_tokenizer
from rumorwatch.model.text.encoder import Vectors

FILES = ("config.json", "model.safetensors", "tokenizer.json")


class _Config(Struct):
    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float
    position_embedding_type: Literal["absolute"] = "absolute"


class _Module(Struct):
    path: Literal["", "1_Pooling", "2_Normalize"]


class _Pooling(Struct):
    pooling_mode: Literal["mean"] = "mean"
    pooling_mode_mean_tokens: Literal[True] = True


class _Limits(Struct):
    max_seq_length: int = 512


class Checkpoint:
    """Its settings, its weights and its tokenizer."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = msgspec.json.decode((folder / "config.json").read_bytes(), type=_Config)
        # The first two only refuse a model that makes its vectors in another way.
        msgspec.json.decode(self._optional("modules.json", b"[]"), type=list[_Module])
        msgspec.json.decode(self._optional("1_Pooling/config.json"), type=_Pooling)
        limits = msgspec.json.decode(self._optional("sentence_bert_config.json"), type=_Limits)
        # The file is mapped, so only the rows of the words that are met take memory.
        self._weights = safe_open(folder / "model.safetensors", "pt")
        self.words, positions, types = (
            self.tensor(f"embeddings.{part}_embeddings.weight")
            for part in ("word", "position", "token_type")
        )
        self.positions = positions + types[0]
        self._most_tokens = min(limits.max_seq_length, len(positions))
        self._split = open_tokenizer(folder)

    def tokens(self, text: str, most: int | None) -> list[int]:
        """The encoder's own limit holds too."""
        return self._split(text, min(most or self._most_tokens, self._most_tokens))

    def tensor(self, name: str) -> Vectors:
        return np.asarray(self._weights.get_tensor(name).float())  # type: ignore[no-untyped-call]

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for name in FILES:
            with (self.folder / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def _optional(self, name: str, default: bytes = b"{}") -> bytes:
        return path.read_bytes() if (path := self.folder / name).exists() else default
