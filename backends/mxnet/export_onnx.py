"""Exports a checkpoint with MXNet's own exporter, for one set of shapes."""

import tempfile
from pathlib import Path

import mxnet
import onnx
from checkpoint import load_checkpoint

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import rename_interface, save
from bakeoff.sources import description


def convert(step: Step) -> Made:
    symbol, weights = load_checkpoint(step.source.parent)
    file = Path(tempfile.mkdtemp()) / "model.onnx"
    try:
        mxnet.onnx.export_model(
            symbol,
            weights,
            [spec.shape for spec in step.inputs],
            [spec.dtype for spec in step.inputs],
            str(file),
        )
    except AttributeError as error:
        if "No conversion function" not in str(error):
            raise
        raise NotImplementedError(str(error)) from None
    model = onnx.load(file)
    # It writes the operators of opset 13, and stamps the file with the newest opset that onnx knows.
    model.opset_import[0].version = 13
    model.ir_version = 7
    names = {spec.name for spec in step.inputs}
    for entry in [entry for entry in model.graph.input if entry.name not in names]:
        model.graph.input.remove(entry)
    rename_interface(
        model, [entry.name for entry in model.graph.input], description.names_beside(step.source, "outputs")
    )
    return Made(save(model, step.folder))
