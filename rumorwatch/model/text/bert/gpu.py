"""Runs a BERT encoder in 32 bits on a GPU, where most of the cost is that of launching kernels."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rumorwatch.model.replaying import Replayed
from rumorwatch.model.text.bert.checkpoint import Checkpoint
from rumorwatch.model.text.encoder import Vectors

_TEXTS_AT_ONCE = 64
_TOKENS_A_STEP = 16  # Lengths are padded to a multiple of this, so that there are few shapes.
_PADDING = -1


class GpuBert:
    """The mean of a text's last states, at length 1."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self._checkpoint, self._device = checkpoint, device
        self._config, self.size = checkpoint.config, checkpoint.words.shape[1]
        self._words, self._positions = (
            torch.tensor(table, device=device) for table in (checkpoint.words, checkpoint.positions)
        )
        self._first_norm = self._weights("embeddings", "LayerNorm")
        self._layers = [
            self._layer_weights(f"encoder.layer.{number}")
            for number in range(self._config.num_hidden_layers)
        ]
        self._run = Replayed(self._forward, device)

    @cached_property
    def sha256(self) -> str:
        """Not that of the same files in 8 bits, whose vectors differ."""
        return hashlib.sha256(f"float32 {self._checkpoint.sha256()}".encode()).hexdigest()

    def encode(self, texts: Sequence[str], most_tokens: int | None) -> Vectors:
        # Texts of like length go together, and the GPU runs each group while the next is split.
        order, parts = np.argsort([len(text) for text in texts], kind="stable"), []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            chosen = order[start : start + _TEXTS_AT_ONCE].tolist()
            tokens = [self._checkpoint.tokens(texts[index], most_tokens) for index in chosen]
            parts.append(self._run(self._padded(tokens))[: len(tokens)])
        return torch.cat(parts).numpy(force=True)[order.argsort()]

    def _padded(self, tokens: list[list[int]]) -> Tensor:
        longest = max(map(len, tokens))
        columns = min(longest + -longest % _TOKENS_A_STEP, len(self._positions))
        ids = np.full((1 << (len(tokens) - 1).bit_length(), columns), _PADDING)
        ids[:, 0] = 0  # A spare row must have a token to attend to.
        for row, own in zip(ids, tokens, strict=False):
            row[: len(own)] = own
        return torch.from_numpy(ids)

    def _forward(self, ids: Tensor) -> Tensor:
        """Shapes: ids (texts, tokens); output (texts, size)."""
        is_token, heads = ids != _PADDING, self._config.num_attention_heads
        hiding = torch.where(is_token, 0.0, -torch.inf)[:, None, None]
        x = self._words[ids] + self._positions[: ids.shape[1]]
        x = self._normalised(x, self._first_norm)
        for projections, mixing, first_norm, widening, narrowing, second_norm in self._layers:
            by_head = functional.linear(x, *projections).view(*ids.shape, 3, heads, -1)
            query, key, value = by_head.permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(query, key, value, hiding)
            change = functional.linear(attended.transpose(1, 2).flatten(2), *mixing)
            x = self._normalised(x + change, first_norm)
            change = functional.linear(functional.gelu(functional.linear(x, *widening)), *narrowing)
            x = self._normalised(x + change, second_norm)
        return functional.normalize((x * is_token[:, :, None]).sum(dim=1))

    def _normalised(self, x: Tensor, weights: tuple[Tensor, Tensor]) -> Tensor:
        return functional.layer_norm(x, [self.size], *weights, self._config.layer_norm_eps)

    def _layer_weights(self, layer: str) -> list[tuple[Tensor, Tensor]]:
        return [
            self._weights(f"{layer}.attention.self", "query", "key", "value"),
            self._weights(f"{layer}.attention.output", "dense"),
            self._weights(f"{layer}.attention.output", "LayerNorm"),
            self._weights(f"{layer}.intermediate", "dense"),
            self._weights(f"{layer}.output", "dense"),
            self._weights(f"{layer}.output", "LayerNorm"),
        ]

    def _weights(self, block: str, *names: str) -> tuple[Tensor, Tensor]:
        """A weight and a bias. Several layers give their outputs side by side."""
        weight, bias = (
            np.concatenate([self._checkpoint.tensor(f"{block}.{name}.{part}") for name in names])
            for part in ("weight", "bias")
        )
        return torch.tensor(weight, device=self._device), torch.tensor(bias, device=self._device)
