"""Writes a BERT encoder's layers as an ONNX graph with integer weights."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

Weights = NDArray[np.float32]
Tensors = Callable[[str], Weights]  # By their names in the checkpoint.

_RUNTIME = "com.microsoft"  # The domain of ONNX Runtime's fused operators.
_FUSED = ("DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu")
_SHAPE = (1, None, None)  # One text, its tokens, and the hidden size.
# One bit is left unused, or sums of products overflow on processors that lack VNNI.
_LARGEST_WEIGHT = 63


def convert(
    tensors: Tensors, layers: int, heads: int, epsilon: float, metadata: dict[str, str]
) -> bytes:
    """The graph takes `texts`, a list of summed embeddings, and gives each one's last states.

    Activations are rounded to a scale that their tensor sets. Each text is a tensor of its own, so
    that no other text can change its vector. All texts pass a layer before any passes the next,
    so that the layer's weights stay in the processor's cache.
    """
    steps, texts = [], "texts"
    for number in range(layers):
        body = _Layer(tensors, number, epsilon).graph(heads)
        steps.append(helper.make_node("SequenceMap", [texts], [texts := body.name], body=body))
    ends = [
        [helper.make_tensor_sequence_value_info(name, TensorProto.FLOAT, _SHAPE)]
        for name in ("texts", texts)
    ]
    model = helper.make_model(
        helper.make_graph(steps, "bert", ends[0], ends[1]),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=9,
    )
    helper.set_model_props(model, metadata)
    return bytes(model.SerializeToString())


class _Layer:
    """Each method adds operators, and returns the name of their result."""

    def __init__(self, tensors: Tensors, number: int, epsilon: float) -> None:
        self._tensors, self._number, self._epsilon = tensors, number, epsilon
        self._name = f"encoder.layer.{number}"
        self._names = (f"{self._name}/{serial}" for serial in count())
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def graph(self, heads: int) -> GraphProto:
        first = x = next(self._names)
        if not self._number:
            x = self._normalised(x, "embeddings")
        projections = (f"attention.self.{part}" for part in ("query", "key", "value"))
        joined, parts = self._linear(x, *projections), [next(self._names) for _ in range(3)]
        self._nodes.append(helper.make_node("Split", [joined], parts, axis=2))
        attended = self._apply("MultiHeadAttention", *parts, num_heads=heads)
        x = self._residual(x, attended, "attention.output")
        x = self._residual(x, self._apply("Gelu", self._linear(x, "intermediate.dense")), "output")
        ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, _SHAPE)] for n in (first, x)]
        return helper.make_graph(self._nodes, self._name, ends[0], ends[1], self._constants)

    def _residual(self, x: str, change: str, block: str) -> str:
        summed = self._apply("Add", x, self._linear(change, f"{block}.dense"))
        return self._normalised(summed, f"{self._name}.{block}")

    def _normalised(self, x: str, block: str) -> str:
        weight, bias = (self._tensors(f"{block}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._apply("LayerNormalization", x, weight, bias, epsilon=self._epsilon)

    def _linear(self, x: str, *layers: str) -> str:
        """Several layers give their outputs side by side."""
        weight, bias = (
            np.concatenate([self._tensors(f"{self._name}.{layer}.{part}") for layer in layers])
            for part in ("weight", "bias")
        )
        scales = np.abs(weight).max(axis=1).clip(min=1e-12) / _LARGEST_WEIGHT
        rounded = np.rint(weight.T / scales).astype(np.int8)
        no_zero_point = ""
        return self._apply("DynamicQuantizeMatMul", x, rounded, scales, no_zero_point, bias)

    def _apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain, result = _RUNTIME if operator in _FUSED else "", next(self._names)
        self._nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(values, name := next(self._names)))
        return name
