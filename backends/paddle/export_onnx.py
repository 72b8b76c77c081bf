"""Exports a Paddle inference model with paddle2onnx."""

import shutil
import tempfile
from pathlib import Path

import onnx
import paddle2onnx

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import rename_interface, save
from bakeoff.sources import description


def convert(step: Step) -> Made:
    # It translates an old program through files beside it, and the snapshot is shared.
    program = shutil.copytree(step.source.parent, Path(tempfile.mkdtemp()) / "model") / step.source.name
    file = program.with_suffix(".onnx")
    # Its optimisers install themselves with pip when they are missing.
    paddle2onnx.export(
        str(program),
        str(program.with_suffix(".pdiparams")),
        str(file),
        opset_version=17,
        optimize_tool="None",
    )
    if not file.exists() or not file.stat().st_size:
        raise RuntimeError("paddle2onnx wrote no model; the log says why")
    model = onnx.load(file)
    rename_interface(
        model, [entry.name for entry in model.graph.input], description.names_beside(step.source, "outputs")
    )
    return Made(save(model, step.folder))
