"""Copies an ONNX model with its input shapes pinned and its other shapes cleared. No arithmetic changes."""

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import load, pin_shapes, save


def convert(step: Step) -> Made:
    model = load(step.source)
    pin_shapes(model, step.inputs)
    return Made(
        save(model, step.folder), ["ran a copy with the input shapes pinned and the inner ones cleared"]
    )
