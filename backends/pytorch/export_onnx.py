"""Exports a snapshot to ONNX, with a dynamic axis for each size that the step is to leave open."""

from pathlib import Path

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import SCRIPT, Flat, Snapshot, export_program
from bakeoff.sdk.pytorch.trace import trace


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
        # They hold the lines and the paths of the source.
        ClearMetadataAndDocStringPass()(program.model)
        program.save(path)  # The weights go into a side file only past protobuf's 2 GB.
    onnx.checker.check_model(path, full_check=True)
    opsets = onnx.load(path, load_external_data=False).opset_import
    return Made(path.name, facts={"opset": str(next(opset.version for opset in opsets if not opset.domain))})


def _export_script(snapshot: Snapshot, step: Step, path: Path) -> None:
    """Only the TorchScript-based exporter keeps a scripted model's branches and loops."""
    inputs = snapshot.inputs_for(step.inputs)
    torch.onnx.export(
        snapshot.module if snapshot.takes_only_tensors else trace(Flat(snapshot), inputs),
        inputs,
        str(path),
        input_names=[spec.name for spec in step.inputs],
        output_names=snapshot.output_names or None,
        dynamic_axes={
            spec.name: {
                axis: "batch" if spec.shape[axis] is None else f"{spec.name}_{axis}"
                for axis, size in enumerate(spec.open_shape)
                if size is None
            }
            for spec in step.inputs
            if None in spec.open_shape
        },
        dynamo=False,
    )
