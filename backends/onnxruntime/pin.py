"""Copies an ONNX model with its input shapes pinned and its other shapes cleared. No arithmetic changes."""

import onnx

from bakeoff.backend import Made, Step
from bakeoff.sources.onnx_edits import pin_shapes, save


def convert(step: Step) -> Made:
    model = onnx.load(step.source, format="protobuf")
    pin_shapes(model, step.inputs)
    return Made(
        save(model, step.folder), ["ran a copy with the input shapes pinned and the inner ones cleared"]
    )
