"""Copies an ONNX model into a plain form that computes the same, for a runtime that refuses the original."""

import numpy as np
import onnx
import onnxslim

from bakeoff.backend import InputSpec, Made, Step
from bakeoff.sdk.onnx.edits import load, pin_shapes, replace_auto_pad, save, shapes_in

# What runtimes have supported for years.
OPSET = 17
IR_VERSIONS = range(8, 11)


def convert(step: Step) -> Made:
    model = load(step.source)
    pin_shapes(model, step.inputs)
    changes = ["open shapes kept" if any(spec.open_axes for spec in step.inputs) else "shapes pinned"]
    for spec in step.inputs:
        if spec.values is not None:
            _make_constant(model.graph, spec)
            changes.append(f'"{spec.name}" fixed at {",".join(f"{value:g}" for value in spec.values)}')

    if model.ir_version not in IR_VERSIONS:
        wanted = min(IR_VERSIONS, key=lambda version: abs(version - model.ir_version))
        changes.append(f"IR version {model.ir_version} changed to {wanted}")
        model.ir_version = wanted
    opset = next((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), OPSET)
    if opset > onnx.defs.onnx_opset_version():
        raise NotImplementedError(
            f"the model has opset {opset}, and onnx knows up to {onnx.defs.onnx_opset_version()}"
        )
    if opset != OPSET:
        try:
            model = onnx.version_converter.convert_version(onnx.shape_inference.infer_shapes(model), OPSET)
            changes.append(f"opset {opset} converted to {OPSET}")
        except (RuntimeError, onnx.version_converter.ConvertError) as error:
            print(f"opset {opset} stays: {error}")

    model = onnxslim.slim(model)
    shapes = shapes_in(model.graph)
    for node in model.graph.node:
        # TensorFlow and ncnn put the odd pixel of padding last, and have no word for putting it first.
        is_lower = any(attribute.s == b"SAME_LOWER" for attribute in node.attribute)
        if is_lower and node.op_type != "ConvTranspose" and all(shapes.get(node.input[0]) or [0]):
            replace_auto_pad(node, shapes)
    return Made(
        save(model, step.folder), [f"ran a prepared copy: {', '.join(changes)}, simplified by onnxslim"]
    )


def _make_constant(graph: onnx.GraphProto, spec: InputSpec) -> None:
    shape = [size or 0 for size in spec.shape]
    graph.initializer.append(
        onnx.numpy_helper.from_array(np.array(spec.values, spec.dtype).reshape(shape), spec.name)
    )
    graph.input.remove(next(entry for entry in graph.input if entry.name == spec.name))
