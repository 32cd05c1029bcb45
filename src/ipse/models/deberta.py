"""Write a DeBERTa-v3 classifier as an ONNX graph, from its safetensors.

The usual export needs torch, which is far larger than the model. This graph reads one text without
padding: `ids` are its tokens, and `distances[i, j]` is the bucket of position i less position j.
"""

import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from ipse.models.install import unconvertible

_Array = NDArray[Any]

_CONTRIB = "com.microsoft"
_LABELS = ("entailment", "neutral", "contradiction")


def convert(source: Path, target: Path) -> None:
    try:
        config = json.loads((source / "config.json").read_bytes())
        with safe_open(source / "model.safetensors", "numpy") as weights:
            model = _Graph(config, weights).build()
    except (ValueError, LookupError, SafetensorError) as error:
        raise unconvertible(source) from error
    with target.open("wb") as file:
        file.write(model.SerializeToString())
        file.flush()
        os.fsync(file.fileno())


class _Graph:
    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self.config, self.weights = config, weights
        self.heads = config["num_attention_heads"]
        self.head_size = config["hidden_size"] // self.heads
        self.model = helper.make_model(
            helper.make_graph([], "deberta", [], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
            ir_version=8,
        )

    def build(self) -> onnx.ModelProto:
        graph = self.model.graph
        graph.input.extend(
            helper.make_tensor_value_info(name, TensorProto.INT64, shape)
            for name, shape in (("ids", ["n"]), ("distances", ["n", "n"]))
        )
        # A short text meets few of the buckets, so only those are multiplied.
        first = self.op("ReduceMin", "distances", keepdims=0)
        after = self.op("Add", self.op("ReduceMax", "distances", keepdims=0), 1)
        self.buckets = self.op("Range", first, after, 1)
        shape = self.op("Concat", [self.heads], self.op("Shape", "distances"), axis=0)
        self.distances = self.op("Expand", self.op("Sub", "distances", first), shape)
        self.positions = self.embed_positions()

        hidden = self.norm(self.embed(), "deberta.embeddings.LayerNorm")
        layers = self.config["num_hidden_layers"]
        for layer in range(layers):
            hidden = self.layer(hidden, f"deberta.encoder.layer.{layer}", layer == layers - 1)
        pooled = self.gelu(self.dense(hidden, "pooler.dense"))
        order = [self.config["label2id"][label] for label in _LABELS]
        weight, bias = (self.read(f"classifier.{part}")[order] for part in ("weight", "bias"))
        logits = self.op("Gemm", pooled, weight, bias, transB=1)
        graph.output.append(helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, 3]))
        return self.model

    def embed(self) -> str:
        # The vocabulary is two thirds of the model, and loses little as bytes.
        table = self.weights.get_slice("deberta.embeddings.word_embeddings.weight")
        size, step = table.get_shape()[0], 4096
        parts = [_round(table[row : min(row + step, size)]) for row in range(0, size, step)]
        rows, scales = (
            self.op("Gather", np.concatenate(part), "ids") for part in zip(*parts, strict=True)
        )
        return self.op("Mul", self.op("Cast", rows, to=TensorProto.FLOAT), scales)

    def embed_positions(self) -> _Array:
        rows = self.read("deberta.encoder.rel_embeddings.weight")
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.sqrt(rows.var(axis=1, keepdims=True) + self.config["layer_norm_eps"])
        scale, shift = self.pair("deberta.encoder.LayerNorm")
        return np.asarray(rows * scale + shift)

    def layer(self, hidden: str, name: str, last: bool) -> str:
        # The classifier reads only the first token, so the last layer computes no other.
        asking = self.op("Slice", hidden, [0], [1], [0]) if last else hidden
        distances = self.op("Slice", self.distances, [0], [1], [1]) if last else self.distances
        attended = self.attend(asking, hidden, distances, f"{name}.attention.self")
        hidden = self.add_and_norm(attended, asking, f"{name}.attention.output")
        wide = self.gelu(self.dense(hidden, f"{name}.intermediate.dense"))
        return self.add_and_norm(wide, hidden, f"{name}.output")

    def attend(self, asking: str, hidden: str, distances: str, name: str) -> str:
        query = self.split(self.dense(asking, f"{name}.query_proj"))
        key = self.split(self.dense(hidden, f"{name}.key_proj"))
        value = self.split(self.dense(hidden, f"{name}.value_proj"))
        to_position = self.by_distance(query, distances, f"{name}.key_proj")
        from_position = self.by_distance(key, self.swap(distances), f"{name}.query_proj")
        scores = self.op("MatMul", query, self.swap(key))
        scores = self.op("Add", self.op("Add", scores, to_position), self.swap(from_position))
        scores = self.op("Mul", scores, np.float32(1 / math.sqrt(3 * self.head_size)))
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), value)
        joined = self.op("Transpose", mixed, perm=[1, 0, 2])
        return self.op("Reshape", joined, [-1, self.heads * self.head_size])

    def by_distance(self, tokens: str, distances: str, projection: str) -> str:
        """Each token's product with the projected embedding of its distance to each other."""
        weight, bias = self.pair(projection)
        table = (self.positions @ weight.T + bias).reshape(-1, self.heads, self.head_size)
        met = self.op("Gather", table.swapaxes(0, 1), self.buckets, axis=1)
        products = self.op("MatMul", tokens, self.swap(met))
        return self.op("GatherElements", products, distances, axis=2)

    def dense(self, rows: str, name: str) -> str:
        # Full precision: 8-bit products took 40% less time, but DeBERTa's outlying activations
        # then moved some probabilities by 0.9.
        weight, bias = self.pair(name)
        return self.op("Add", self.op("MatMul", rows, weight.T), bias)

    def add_and_norm(self, rows: str, residual: str, name: str) -> str:
        total = self.op("Add", self.dense(rows, f"{name}.dense"), residual)
        return self.norm(total, f"{name}.LayerNorm")

    def norm(self, rows: str, name: str) -> str:
        epsilon = self.config["layer_norm_eps"]
        return self.op("LayerNormalization", rows, *self.pair(name), epsilon=epsilon)

    def gelu(self, rows: str) -> str:
        return self.op("Gelu", rows, domain=_CONTRIB)

    def split(self, rows: str) -> str:
        heads = self.op("Reshape", rows, [-1, self.heads, self.head_size])
        return self.op("Transpose", heads, perm=[1, 0, 2])

    def swap(self, matrices: str) -> str:
        return self.op("Transpose", matrices, perm=[0, 2, 1])

    def read(self, name: str) -> _Array:
        return np.array(self.weights.get_tensor(name), np.float32)

    def pair(self, name: str) -> tuple[_Array, _Array]:
        return self.read(f"{name}.weight"), self.read(f"{name}.bias")

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node and name its output. An input that is not such a name becomes a constant."""
        graph = self.model.graph
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"{kind}{len(graph.node)}"
        graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        constants = self.model.graph.initializer
        name = f"constant{len(constants)}"
        constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _round(values: _Array) -> tuple[_Array, _Array]:
    """Signed bytes, and for each run along the last axis the scale that restores it."""
    values = values.astype(np.float32)
    scales = np.maximum(np.abs(values).max(axis=-1, keepdims=True), 1e-12) / 127
    return np.rint(values / scales).astype(np.int8), scales
