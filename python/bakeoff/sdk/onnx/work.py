"""Estimates the work of an ONNX model's nodes without running it."""

import dataclasses
import math
from collections.abc import Sequence

import onnx

from bakeoff.backend import InputSpec
from bakeoff.sdk.onnx.edits import pin_shapes, shapes_in


def multiplications(model: onnx.ModelProto, inputs: Sequence[InputSpec]) -> dict[str, int]:
    """Each convolution and matrix product has its count, by its name. An unknown size counts as 1."""
    large = [weights for weights in model.graph.initializer if math.prod(weights.dims) > 1024]
    small = [weights for weights in model.graph.initializer if math.prod(weights.dims) <= 1024]
    graph = onnx.helper.make_graph(model.graph.node, "", model.graph.input, model.graph.output, small)
    skeleton = onnx.helper.make_model(graph, opset_imports=model.opset_import)
    pin_shapes(skeleton, [dataclasses.replace(spec, open_axes=()) for spec in inputs])
    skeleton.graph.input.extend(
        onnx.helper.make_tensor_value_info(weights.name, weights.data_type, weights.dims) for weights in large
    )
    shapes = shapes_in(onnx.shape_inference.infer_shapes(skeleton, data_prop=True).graph)

    def size(shape: Sequence[int]) -> int:
        return math.prod(max(1, length) for length in shape)

    counts = {}
    for node in model.graph.node:
        if node.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
            source, weights = (shapes.get(name, []) for name in node.input[:2])
            result = shapes.get(node.output[0], [])
            if node.op_type == "Conv":
                counts[node.name] = size(result) * size(weights[1:])
            elif node.op_type == "ConvTranspose":
                counts[node.name] = size(source) * size(weights[1:])
            else:
                counts[node.name] = size(source[:-1]) * size(weights[-2:])
    return counts
