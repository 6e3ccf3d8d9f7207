"""Turns the model's published weights into an 8-bit ONNX encoder, without torch."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper, save_model
from safetensors import safe_open

from labels.engine.vectors import WIDTH

_LAYERS = 12
_HEADS = 12
_ROWS_AT_ONCE = 10_000
_EPSILON = 1e-12
# Seven bits, since processors without VNNI overflow when they sum products of eight.
_LARGEST_WEIGHT = 63


def convert(weights: Path, encoder: Path, vocabulary: Path) -> None:
    """The vocabulary's vectors go in a file of their own, which is mapped and not loaded."""
    with safe_open(weights, framework="numpy") as tensors:
        table = tensors.get_slice("embeddings.word_embeddings.weight")
        size = table.get_shape()[0]
        mapped = np.lib.format.open_memmap(vocabulary, "w+", np.float16, (size, WIDTH))
        for start in range(0, size, _ROWS_AT_ONCE):
            end = min(start + _ROWS_AT_ONCE, size)
            mapped[start:end] = table[start:end]
        mapped.flush()
        del mapped
        graph = _Graph(tensors)
        state = graph.embeddings()
        for layer in range(_LAYERS):
            state = graph.layer(f"encoder.layer.{layer}", state)
    shape = ["texts", "tokens", WIDTH]
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [
                helper.make_tensor_value_info("words", TensorProto.FLOAT, shape),
                helper.make_tensor_value_info("positions", TensorProto.INT64, ["texts", "tokens"]),
            ],
            [helper.make_tensor_value_info(state, TensorProto.FLOAT, shape)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    save_model(model, encoder, format="protobuf")


class _Graph:
    """BERT, in the fused operators of onnxruntime. Each method returns its output's name."""

    def __init__(self, tensors: safe_open) -> None:
        self._tensor: Callable[[str], NDArray[np.float32]] = tensors.get_tensor
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._step = self._constant(np.array(1 / 127, np.float32))
        self._zero = self._constant(np.array(128, np.uint8))

    def embeddings(self) -> str:
        table = self._tensor("embeddings.position_embeddings.weight")
        table = table + self._tensor("embeddings.token_type_embeddings.weight")[0]
        positions = self._node("Gather", self._constant(table), "positions", domain="")
        return self._add_and_normalise("embeddings", "words", positions)

    def layer(self, name: str, state: str) -> str:
        rounded = self._round(state)
        asked = [
            self._dense(f"{name}.attention.self.{part}", *rounded)
            for part in ("query", "key", "value")
        ]
        attended = self._node("MultiHeadAttention", *asked, num_heads=_HEADS)
        attended = self._dense(f"{name}.attention.output.dense", *self._round(attended))
        state = self._add_and_normalise(f"{name}.attention.output", attended, state)
        wide = self._node(
            "FastGelu", self._dense(f"{name}.intermediate.dense", *self._round(state))
        )
        narrow = self._dense(f"{name}.output.dense", *self._round(wide))
        return self._add_and_normalise(f"{name}.output", narrow, state)

    def _round(self, state: str) -> tuple[str, str]:
        """Each token has its own scale, so a text's vector does not depend on its batch."""
        sizes = self._node("Abs", state, domain="")
        largest = self._node("ReduceMax", sizes, domain="", axes=[-1])
        scaled = self._node("Div", state, largest, domain="")
        return self._node("QuantizeLinear", scaled, self._step, self._zero, domain=""), largest

    def _dense(self, name: str, rounded: str, largest: str) -> str:
        weight = self._tensor(f"{name}.weight").T
        scale = np.abs(weight).max(axis=0) / _LARGEST_WEIGHT
        product = self._node(
            "MatMulIntegerToFloat",
            rounded,
            self._constant(np.round(weight / scale).astype(np.int8)),
            self._step,
            self._constant(scale),
            self._zero,
        )
        product = self._node("Mul", product, largest, domain="")
        return self._node("Add", product, self._constant(self._tensor(f"{name}.bias")), domain="")

    def _add_and_normalise(self, name: str, state: str, skipped: str) -> str:
        gain = self._constant(self._tensor(f"{name}.LayerNorm.weight"))
        bias = self._constant(self._tensor(f"{name}.LayerNorm.bias"))
        return self._node("SkipLayerNormalization", state, skipped, gain, bias, epsilon=_EPSILON)

    def _constant(self, values: NDArray[np.generic]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def _node(
        self, operator: str, *inputs: str, domain: str = "com.microsoft", **settings: object
    ) -> str:
        name = f"state{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(operator, inputs, [name], None, None, domain, **settings)
        )
        return name
