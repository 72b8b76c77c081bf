"""Exports a language model with optimum-intel, as a model that holds its own cache."""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import openvino
from openvino import opset13

from bakeoff.backend import Made, Step
from bakeoff.sdk.tools import run_tool

_FILE = "openvino_model.xml"


def convert(step: Step) -> Made:
    with tempfile.TemporaryDirectory(dir=step.folder.parent) as name:
        exporter = [sys.executable, "-m", "optimum.commands.optimum_cli", "export", "openvino"]
        options = [
            "--task",
            "text-generation-with-past",
            "--weight-format",
            "fp32",
            "--disable-convert-tokenizer",
        ]
        run_tool(
            [*exporter, "-m", step.source, *options, name], step.folder, "Trying to export a .* unsupported"
        )
        model = openvino.Core().read_model(Path(name, _FILE))
        if not model.get_sinks():
            raise NotImplementedError("the exported model does not hold its own cache")
        _keep_last_logits(model)
        openvino.save_model(model, step.folder / _FILE, compress_to_fp16=False)
        for file in Path(name).iterdir():
            if file.stem != Path(_FILE).stem:
                shutil.move(file, step.folder)
    return Made(_FILE, facts={"bits-per-weight": f"{_bits_per_weight(model):.2f}"})


def _keep_last_logits(model: openvino.Model) -> None:
    """The other runtimes also compute only the last token's logits, as openvino-genai does."""
    node = model.output("logits").get_node()
    while node.get_type_name() != "MatMul":
        node = node.input_value(0).get_node()
    start, stop, stride, axis = (np.array([value]) for value in (-1, np.iinfo(np.int64).max, 1, 1))
    node.input(0).replace_source_output(
        opset13.slice(node.input_value(0), start, stop, stride, axis).output(0)
    )
    model.validate_nodes_and_infer_types()


def _bits_per_weight(model: openvino.Model) -> float:
    """A checkpoint in 16 bits stays so in the file, whatever the model computes in."""
    constants = [node for node in model.get_ops() if node.get_type_name() == "Constant"]
    return float(
        8 * sum(node.get_byte_size() for node in constants) / sum(np.prod(node.shape) for node in constants)
    )
