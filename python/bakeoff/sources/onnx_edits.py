"""Edits of an ONNX model that conversion steps share."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx

from bakeoff.backend import InputSpec

# Protobuf cannot write a message of 2 GiB.
MAX_INLINE_BYTES = 1 << 30


def graphs_of(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from graphs_of(inner)


def pin_shapes(model: onnx.ModelProto, inputs: Sequence[InputSpec]) -> None:
    """Also drops weights from the inputs, which old exporters listed there."""
    shapes = {spec.name: spec.shape for spec in inputs}
    for entry in list(model.graph.input):
        if entry.name not in shapes:
            model.graph.input.remove(entry)
            model.ir_version = max(model.ir_version, 4)
        elif entry.type.HasField("tensor_type"):
            dimensions = [onnx.TensorShapeProto.Dimension(dim_value=size) for size in shapes[entry.name]]
            entry.type.tensor_type.shape.CopyFrom(onnx.TensorShapeProto(dim=dimensions))
    for graph in graphs_of(model.graph):
        graph.ClearField("value_info")
        for output in graph.output:
            if output.type.HasField("tensor_type") and output.name not in shapes:
                output.type.tensor_type.ClearField("shape")


def save(model: onnx.ModelProto, folder: Path) -> str:
    large = sum(len(weights.raw_data) for weights in model.graph.initializer) > MAX_INLINE_BYTES
    onnx.save(model, folder / "model.onnx", save_as_external_data=large, location="weights.bin")
    return "model.onnx"
