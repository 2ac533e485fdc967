"""CUDA graphs, which launch all of a function's kernels in one call."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Replayed:
    """Records a function once for each shape of its inputs, which callers keep few by padding.

    The function must not read a tensor on the host. On a CPU it is simply called.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self._function, self._device = function, device
        self._recordings: dict[tuple[torch.Size, ...], _Recording] = {}

    @torch.inference_mode()
    def __call__(self, *inputs: Tensor) -> Tensor:
        """Takes tensors on the host, and returns one on the device without waiting for it."""
        if self._device.type == "cpu":
            return self._function(*inputs)
        shapes = tuple(each.shape for each in inputs)
        if shapes not in self._recordings:
            self._recordings[shapes] = self._record([each.to(self._device) for each in inputs])
        graph, places, output = self._recordings[shapes]
        for place, each in zip(places, inputs, strict=True):
            place.copy_(each.pin_memory(), non_blocking=True)
        graph.replay()
        return output.clone()  # The recordings share their memory, so the next one overwrites it.

    def _record(self, inputs: list[Tensor]) -> _Recording:
        self._function(*inputs)  # Libraries set themselves up at a first call, which cannot replay.
        earlier = next(iter(self._recordings.values()), None)
        graph, pool = torch.cuda.CUDAGraph(), earlier.graph.pool() if earlier else None
        # The other stage's thread may be using the GPU meanwhile.
        with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
            return _Recording(graph, inputs, self._function(*inputs))
