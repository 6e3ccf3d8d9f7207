"""Writes a trained tagger as an ONNX graph with 8-bit weights.

The usual dynamic quantisation takes one scale from a whole batch, so that a note's reading
depends on its neighbours. Here each token has a scale of its own.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from evals.training.encoder import BaseTagger, Tagger
from reconcile.readers.network import WINDOW

# Without VNNI, x86 adds two products of bytes in 16 bits. Weights up to 64 cannot overflow that.
_LARGEST_WEIGHT = 64
_LARGEST_BYTE = 127
_OPSET, _IR_VERSION = 20, 9
_RUNTIME = "com.microsoft"  # the operators that onnxruntime adds to the standard


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of an earlier output, or else a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = value.detach().numpy() if torch.is_tensor(value) else np.asarray(value)
        name = f"c{len(self.constants)}"
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def floats(self, value: Any) -> str:
        return self.add("Cast", value, to=TensorProto.FLOAT)

    def normalised(self, hidden: str, norm: Any) -> str:
        return self.add("LayerNormalization", hidden, norm.weight, norm.bias, epsilon=norm.eps)

    def quantised(self, hidden: str) -> tuple[str, str]:
        """Bytes around 128, and each token's scale."""
        lowest = self.add("Neg", self.add("ReduceMin", hidden, [-1]))
        largest = self.add("Max", self.add("ReduceMax", hidden, [-1]), lowest, 1e-6)
        scale = self.add("Mul", largest, 1 / _LARGEST_BYTE)
        scaled = self.add("Mul", hidden, self.add("Reciprocal", scale))
        return self.add("QuantizeLinear", scaled, 1.0, np.uint8(128)), scale

    def product(self, quantised: tuple[str, str], layer: Any) -> str:
        values, scale = quantised
        weights, scales = _bytes(layer.weight, _LARGEST_WEIGHT)
        operands = values, weights.T.contiguous(), 1.0, scales[:, 0], np.uint8(128)
        product = self.add("MatMulIntegerToFloat", *operands, domain=_RUNTIME)
        return self.add("Mul", product, scale)

    def linear(self, quantised: tuple[str, str], layer: Any) -> str:
        return self.add("Add", self.product(quantised, layer), layer.bias)


def _bytes(rows: Any, largest: int) -> tuple[Any, Any]:
    scales = rows.abs().amax(-1, keepdim=True).clamp(min=1e-8) / largest
    return (rows / scales).round().to(torch.int8), scales


@torch.no_grad()  # type: ignore[untyped-decorator]
def export(tagger: BaseTagger, path: Path) -> None:
    graph = _Graph()
    words, scales = _bytes(tagger.words.weight, _LARGEST_BYTE)
    looked_up = graph.floats(graph.add("Gather", words, "tokens"))
    embedded = graph.add("Mul", looked_up, graph.add("Gather", scales, "tokens"))
    if isinstance(tagger, Tagger):
        attention: _Attention = _RelativeAttention(graph, tagger)
    else:
        attention = _Attention(graph, tagger)
        length = graph.add("Shape", "tokens", start=1)
        embedded = graph.add("Add", embedded, graph.add("Slice", tagger.positions, [0], length))
    hidden = graph.normalised(embedded, tagger.word_norm)
    for layer in tagger.layers:
        hidden = _added(graph, layer.attention.output, attention(layer, hidden), hidden)
        widening = layer.intermediate.dense
        inner = graph.product(graph.quantised(hidden), widening)
        inner = graph.add("BiasGelu", inner, widening.bias, domain=_RUNTIME)
        hidden = _added(graph, layer.output, inner, hidden)
    scores = graph.add("MatMul", hidden, tagger.scorer.weight.T.contiguous())
    scores = graph.add("Add", scores, tagger.scorer.bias)
    shape = ["notes", "tokens"]
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "note reader",
            [helper.make_tensor_value_info("tokens", TensorProto.INT64, shape)],
            [helper.make_tensor_value_info(scores, TensorProto.FLOAT, [*shape, "scores"])],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(_RUNTIME, 1)],
        ir_version=_IR_VERSION,
    )
    onnx.checker.check_model(model)
    onnx.save(model, path)


def _added(graph: _Graph, output: Any, update: str, hidden: str) -> str:
    projected = graph.linear(graph.quantised(update), output.dense)
    return graph.normalised(graph.add("Add", projected, hidden), output.LayerNorm)


class _Attention:
    """As `BertTagger._attend`."""

    projections = ("query", "key", "value")

    def __init__(self, graph: _Graph, tagger: BaseTagger) -> None:
        self._graph, self._tagger = graph, tagger

    def __call__(self, layer: Any, hidden: str) -> str:
        graph, add, weights = self._graph, self._graph.add, layer.attention.self
        quantised = graph.quantised(hidden)
        query, key, value = (
            self._by_head(graph.linear(quantised, getattr(weights, name)))
            for name in self.projections
        )
        mixed = add("MatMul", add("Softmax", self._scores(weights, query, key)), value)
        return add("Reshape", add("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])

    def _scores(self, weights: Any, query: str, key: str) -> str:
        scores = self._graph.add("MatMul", query, self._transposed(key))
        return self._graph.add("Mul", scores, weights.attention_head_size**-0.5)

    def _by_head(self, values: str) -> str:
        split = self._graph.add("Reshape", values, [0, 0, self._tagger.heads, -1])
        return self._graph.add("Transpose", split, perm=[0, 2, 1, 3])

    def _transposed(self, values: str) -> str:
        return self._graph.add("Transpose", values, perm=[0, 1, 3, 2])


class _RelativeAttention(_Attention):
    """As `Tagger._attend`, with the projected positions worked out beforehand."""

    projections = ("query_proj", "key_proj", "value_proj")

    def __init__(self, graph: _Graph, tagger: Tagger) -> None:
        super().__init__(graph, tagger)
        add = graph.add
        notes, length = add("Shape", "tokens", end=1), add("Shape", "tokens", start=1)
        steps = add("Range", 0, add("Squeeze", length), 1)
        offsets = add("Sub", add("Unsqueeze", steps, [1]), steps)
        offsets = add("Add", offsets, add("Sub", length, 1))
        shape = add("Concat", notes, [tagger.heads], length, length, axis=0)
        self._offsets = add("Expand", offsets, shape)
        self._reversed_offsets = add("Expand", add("Transpose", offsets), shape)
        self._reach = add("Sub", [WINDOW], length), add("Add", [WINDOW - 1], length)

    def _scores(self, weights: Any, query: str, key: str) -> str:
        add = self._graph.add
        scores = add("MatMul", query, self._transposed(key))
        scores = add("Add", scores, self._by_distance(query, weights.key_proj, self._offsets))
        from_position = self._by_distance(key, weights.query_proj, self._reversed_offsets)
        scores = add("Add", scores, self._transposed(from_position))
        return add("Mul", scores, (3 * weights.attention_head_size) ** -0.5)

    def _by_distance(self, content: str, projection: Any, offsets: str) -> str:
        add, tagger = self._graph.add, self._tagger
        positions = tagger.by_head(projection(tagger.positions_within(WINDOW))).mT.contiguous()
        in_reach = add("Slice", self._graph.floats(positions.half()), *self._reach, [-1])
        return add("GatherElements", add("MatMul", content, in_reach), offsets, axis=-1)
