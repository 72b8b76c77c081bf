"""Converts an ONNX model to a .tflite file with onnx2tf, for one set of shapes."""

import importlib.metadata
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import ports
from layouts import find_ports

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import load, pin_shapes, rename_interface, require_plain_tensors, save


def convert(step: Step) -> Made:
    if importlib.metadata.version("onnx2tf").startswith("1."):
        raise ImportError("onnx2tf 2 or later is needed; run: bakeoff install litert")
    import onnx2tf

    model = load(step.source)
    require_plain_tensors(model, "onnx2tf")
    pin_shapes(model, step.inputs)
    places = [[spec.name for spec in step.inputs].index(entry.name) for entry in model.graph.input]
    # It rewrites names, and its own ONNX packages may be older than the model.
    rename_interface(
        model, [f"in{place}" for place in places], [f"out{index}" for index in range(len(model.graph.output))]
    )
    model.ir_version = min(model.ir_version, onnx.IR_VERSION)
    work = Path(tempfile.mkdtemp())
    os.chdir(work)
    source = save(onnx.shape_inference.infer_shapes(model), work)

    random = np.random.default_rng(0)
    probe = {
        place: random.random([size or 0 for size in step.inputs[place].shape]).astype(
            step.inputs[place].dtype
        )
        for place in places
    }
    session = onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"])
    answers = session.run(None, {f"in{place}": array for place, array in probe.items()})

    try:
        onnx2tf.convert(
            source, output_folder_path="out", tflite_backend="flatbuffer_direct", verbosity="error"
        )
    except SystemExit as error:
        raise RuntimeError("onnx2tf gave up; the log says why") from error
    file = shutil.copyfile(next(work.glob("out/*_float32.tflite")), step.folder / "model.tflite")
    ports.save(file, *find_ports(file, probe, answers))
    return Made(file.name)
