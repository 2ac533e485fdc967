"""Runs a BERT encoder in 8-bit integers on ONNX Runtime, which is fastest on a CPU."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import onnxruntime
import torch
from platformdirs import user_cache_path

from rumorwatch.core.files import replacing
from rumorwatch.model.text.bert.checkpoint import FILES, Checkpoint
from rumorwatch.model.text.encoder import Vectors

_CONVERSION = 1  # Raise it when `convert` changes, so that graphs in the cache are made again.
_TEXTS_AT_ONCE = 32


class Int8Bert:
    """The mean of a text's last states, at length 1. It is the same in any batch, to the bit."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self.size = checkpoint, checkpoint.words.shape[1]
        self._session = self._open_session()
        self.sha256: str = self._session.get_modelmeta().custom_metadata_map["sha256"]

    def encode(self, texts: Sequence[str], most_tokens: int | None) -> Vectors:
        bert, vectors = self._checkpoint, np.zeros((len(texts), self.size), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            tokens = [bert.tokens(t, most_tokens) for t in texts[start : start + _TEXTS_AT_ONCE]]
            embedded = [(bert.words[ids] + bert.positions[: len(ids)])[None] for ids in tokens]
            (states,) = self._session.run(None, {"texts": embedded})
            vectors[start : start + len(states)] = [each[0].mean(axis=0) for each in states]
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    def _open_session(self) -> onnxruntime.InferenceSession:
        """Hashing and converting take a second, so they are kept until a file is touched."""
        folder = self._checkpoint.folder
        stats = [(folder / name).stat() for name in FILES]
        files = repr([_CONVERSION, *((s.st_ino, s.st_size, s.st_ctime_ns) for s in stats)])
        kept = user_cache_path("rumorwatch") / "encoders" / f"{folder.name}.onnx"
        with suppress(Exception):  # It is missing or damaged. The runtime has no base class.
            session = _start(str(kept))
            if session.get_modelmeta().custom_metadata_map["files"] == files:
                return session
        graph = self._convert({"files": files, "sha256": self._checkpoint.sha256()})
        with suppress(OSError), replacing(kept) as file:
            file.write(graph)
        return _start(graph)

    def _convert(self, metadata: dict[str, str]) -> bytes:
        from rumorwatch.model.text.bert.conversion import convert  # `onnx` is slow to import.

        config = self._checkpoint.config
        shape = config.num_hidden_layers, config.num_attention_heads, config.layer_norm_eps
        return convert(self._checkpoint.tensor, *shape, metadata)


def _start(graph: str | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # It would fuse each Add with its LayerNormalization, into an operator that is far slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
