"""Converts a prepared ONNX model to fp16 with ONNX Runtime's own tool. Inputs and outputs stay fp32."""

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel
from sessions import operators_of

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import save
from bakeoff.sdk.onnx.precisions import typed_operators
from bakeoff.sources.layers import onnx_layers
from bakeoff.sources.operators import census


def convert(step: Step) -> Made:
    model = onnx.load(step.source)
    layers = onnx_layers(model.graph)
    model = convert_float_to_float16(model, keep_io_types=True, node_block_list=layers.kept(step.options))
    OnnxModel.graph_topological_sort(model.graph)  # It appends its casts.
    has_weights = any(
        weights.data_type == onnx.TensorProto.FLOAT16 and len(weights.dims) > 1
        for weights in model.graph.initializer
    )
    name = save(model, step.folder)
    file = step.folder / name
    operators = operators_of(step, file) if step.options["device"] == "cpu" else typed_operators(file)
    layers.require_kept(step.options, operators, "fp16")
    return Made(name, facts=census(operators, "fp16", has_weights=has_weights) | {"layers": layers.listed})
