"""Exports a snapshot to ONNX, with a dynamic batch axis if the step is to serve any batch size."""

from pathlib import Path

import onnx
import torch

from bakeoff.backend import Made, Step
from bakeoff.sources.pytorch import SCRIPT, Flat, Snapshot, export_program


def convert(step: Step) -> Made:
    snapshot = Snapshot(step.source)
    path = step.folder / "model.onnx"
    input_names = [spec.name for spec in step.inputs]
    if step.source.name == SCRIPT:
        _export_script(snapshot, step, path)
    else:
        program = torch.onnx.export(
            export_program(snapshot, step.inputs),
            input_names=input_names,
            output_names=snapshot.output_names,
            dynamo=True,
            verbose=False,
        )
        assert program is not None
        program.save(path)  # The weights go into a side file only past protobuf's 2 GB.
    onnx.checker.check_model(path, full_check=True)
    opsets = onnx.load(path, load_external_data=False).opset_import
    return Made(path.name, facts={"opset": str(next(opset.version for opset in opsets if not opset.domain))})


def _export_script(snapshot: Snapshot, step: Step, path: Path) -> None:
    """Only the TorchScript-based exporter keeps a scripted model's branches and loops."""
    inputs = snapshot.inputs_for(step.inputs)
    torch.onnx.export(
        snapshot.module if snapshot.takes_only_tensors else torch.jit.trace(Flat(snapshot), inputs),
        inputs,
        str(path),
        input_names=[spec.name for spec in step.inputs],
        output_names=snapshot.output_names or None,
        dynamic_axes={spec.name: {0: "batch"} for spec in step.inputs if None in spec.shape},
        dynamo=False,
    )
