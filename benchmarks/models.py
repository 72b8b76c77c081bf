"""Seeded ONNX models for the benchmarks. Each has one float input "x" and one output "y"."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from bench import SCRATCH
from onnx import TensorProto, helper, numpy_helper


@dataclass(frozen=True)
class Model:
    path: Path
    shape: tuple[int, ...]


class Chain:
    """Operators applied one after the other."""

    def __init__(self, *shape: int) -> None:
        self._shape = shape
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[TensorProto] = []
        self._random = np.random.default_rng(0)

    def add(self, operator: str, weights: Any = None, **attributes: Any) -> "Chain":
        inputs = [self._nodes[-1].output[0] if self._nodes else "x"]
        if weights is not None:
            inputs.append(f"w{len(self._nodes)}")
            self._weights.append(numpy_helper.from_array(weights.astype(np.float32), inputs[1]))
        self._nodes.append(helper.make_node(operator, inputs, [f"t{len(self._nodes)}"], **attributes))
        return self

    def dense(self, inputs: int, outputs: int) -> "Chain":
        return self.add("MatMul", self._random.standard_normal((inputs, outputs), np.float32) / inputs**0.5)

    def conv(self, inputs: int, outputs: int) -> "Chain":
        weights = self._random.standard_normal((outputs, inputs, 3, 3)) / (inputs * 4.5) ** 0.5
        return self.add("Conv", weights).add("Relu")

    def save(self, name: str, open_batch: bool = False) -> Model:
        self._nodes[-1].output[0] = "y"
        x = helper.make_tensor_value_info(
            "x", TensorProto.FLOAT, ["N", *self._shape[1:]] if open_batch else self._shape
        )
        y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, name, [x], [y], self._weights)
        onnx.save(
            helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]),
            SCRATCH / f"{name}.onnx",
        )
        return Model(SCRATCH / f"{name}.onnx", self._shape)


def identity() -> Model:
    return Chain(1, 4).add("Identity").save("identity")


def tiny() -> Model:
    """A 784×10 linear layer: nearly all overhead."""
    return Chain(1, 784).dense(784, 10).save("tiny")


def mnist_cnn(open_batch: bool = False) -> Model:
    """The layers of examples/mnist/model.py."""
    chain = (
        Chain(1, 1, 28, 28)
        .conv(1, 32)
        .conv(32, 64)
        .add("MaxPool", kernel_shape=[2, 2], strides=[2, 2])
        .add("Flatten")
    )
    return chain.dense(9216, 128).add("Relu").dense(128, 10).add("LogSoftmax").save("cnn", open_batch)


def dense_stack(megabytes: int) -> Model:
    """Reads every weight once a call, so its speed is that of whichever cache holds them."""
    chain = Chain(1, 500)
    for _ in range(megabytes):
        chain.dense(500, 500)
    return chain.save(f"dense{megabytes}")


def conv_stack() -> Model:
    """About 50 ms on one core."""
    chain = Chain(1, 64, 112, 112)
    for _ in range(5):
        chain.conv(64, 64)
    return chain.save("convs")


def equal_layers(count: int) -> Model:
    """Every layer is a dense product with the identity, so more of them is more work for one answer."""
    chain = Chain(128, 128)
    for _ in range(count):
        chain.add("MatMul", np.eye(128))
    return chain.save(f"layers{count}")
