"""What an ONNX graph says of each operator's precision, for a runtime that keeps to it."""

from pathlib import Path

import onnx

from bakeoff.sources.operators import Operator


def typed_operators(file: Path) -> list[Operator]:
    graph = onnx.shape_inference.infer_shapes(onnx.load(file, load_external_data=False)).graph
    types = {
        entry.name: entry.type.tensor_type.elem_type
        for entry in (*graph.input, *graph.value_info, *graph.output)
    }
    types |= {weights.name: weights.data_type for weights in graph.initializer}
    dequantised = {node.output[0] for node in graph.node if node.op_type == "DequantizeLinear"}

    def precision_of(operands: list[str]) -> str:
        if operands and dequantised.issuperset(operands):
            return "int8"
        return "fp16" if any(types.get(name) == onnx.TensorProto.FLOAT16 for name in operands) else "fp32"

    return [Operator(node.name, node.op_type, precision_of(node.input[:2])) for node in graph.node]
