"""Runs a BERT encoder from its folder, with neither transformers nor sentence-transformers."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import onnxruntime
import torch
from msgspec import Struct
from platformdirs import user_cache_path
from safetensors import safe_open

from rumorwatch.core.files import replacing
from rumorwatch.model.text.encoder import Vectors
from rumorwatch.model.text.int8.tokens import open_tokenizer

_CONVERSION = 1  # Raise it when `convert` changes, so that graphs in the cache are made again.
_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_TEXTS_AT_ONCE = 32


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


class Int8Bert:
    """The mean of a text's last states, at length 1. It is the same in any batch, to the bit."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._config = msgspec.json.decode((folder / "config.json").read_bytes(), type=_Config)
        # The first two only refuse a model that makes its vectors in another way.
        msgspec.json.decode(self._optional("modules.json", b"[]"), type=list[_Module])
        msgspec.json.decode(self._optional("1_Pooling/config.json"), type=_Pooling)
        limits = msgspec.json.decode(self._optional("sentence_bert_config.json"), type=_Limits)
        # The file is mapped, so only the rows of the words that are met take memory.
        self._weights = safe_open(folder / "model.safetensors", "pt")
        self._words, positions, types = (
            self._tensor(f"embeddings.{part}_embeddings.weight")
            for part in ("word", "position", "token_type")
        )
        self._positions = positions + types[0]
        self.size = self._words.shape[1]
        self._most_tokens = min(limits.max_seq_length, len(positions))
        self._split = open_tokenizer(folder)
        self._session = self._open_session()
        self.sha256: str = self._session.get_modelmeta().custom_metadata_map["sha256"]

    def encode(self, texts: Sequence[str], most_tokens: int | None) -> Vectors:
        most = min(most_tokens or self._most_tokens, self._most_tokens)
        vectors = np.zeros((len(texts), self.size), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            tokens = [self._split(text, most) for text in texts[start : start + _TEXTS_AT_ONCE]]
            embedded = [(self._words[ids] + self._positions[: len(ids)])[None] for ids in tokens]
            (states,) = self._session.run(None, {"texts": embedded})
            vectors[start : start + len(states)] = [each[0].mean(axis=0) for each in states]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _open_session(self) -> onnxruntime.InferenceSession:
        """Hashing and converting take a second, so they are kept until a file is touched."""
        stats = [(self._folder / name).stat() for name in _FILES]
        files = repr([_CONVERSION, *((s.st_ino, s.st_size, s.st_ctime_ns) for s in stats)])
        kept = user_cache_path("rumorwatch") / "encoders" / f"{self._folder.name}.onnx"
        with suppress(Exception):  # It is missing or damaged. The runtime has no base class.
            session = _start(str(kept))
            if session.get_modelmeta().custom_metadata_map["files"] == files:
                return session
        graph = self._convert({"files": files, "sha256": self._hash()})
        with suppress(OSError), replacing(kept) as file:
            file.write(graph)
        return _start(graph)

    def _convert(self, metadata: dict[str, str]) -> bytes:
        from rumorwatch.model.text.int8.conversion import convert  # `onnx` is slow to import.

        config = self._config
        shape = config.num_hidden_layers, config.num_attention_heads, config.layer_norm_eps
        return convert(self._tensor, *shape, metadata)

    def _hash(self) -> str:
        digest = hashlib.sha256()
        for name in _FILES:
            with (self._folder / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def _tensor(self, name: str) -> Vectors:
        return np.asarray(self._weights.get_tensor(name).float())  # type: ignore[no-untyped-call]

    def _optional(self, name: str, default: bytes = b"{}") -> bytes:
        return path.read_bytes() if (path := self._folder / name).exists() else default


def _start(graph: str | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # It would fuse each Add with its LayerNormalization, into an operator that is far slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
