"""Converts an ONNX model to ncnn, for one set of shapes."""

import tempfile
from pathlib import Path

import onnx
from run_pnnx import convert_with_pnnx

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import load, pin_shapes, require_plain_tensors, save


def convert(step: Step) -> Made:
    model = load(step.source)
    require_plain_tensors(model, "ncnn")
    pin_shapes(model, step.inputs)
    places = {spec.name: (place, spec) for place, spec in enumerate(step.inputs)}
    work = Path(tempfile.mkdtemp())
    inputs = [places[entry.name] for entry in model.graph.input]
    return convert_with_pnnx(
        work / save(onnx.shape_inference.infer_shapes(model), work),
        inputs,
        len(model.graph.output),
        step.folder,
    )
