"""A conversion step. A real one calls its runtime's converter here."""

import onnx

from bakeoff.backend import Made, Step


def convert(step: Step) -> Made:
    model = onnx.load(step.source)
    onnx.checker.check_model(model)
    onnx.save(model, step.folder / "model.onnx")
    return Made("model.onnx", facts={"nodes": str(len(model.graph.node))})
