"""Converts a snapshot to ncnn by way of a trace, for one set of shapes."""

import tempfile
from pathlib import Path

import torch
from run_pnnx import convert_with_pnnx

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import Flat, Snapshot
from bakeoff.sdk.pytorch.trace import trace


def convert(step: Step) -> Made:
    snapshot = Snapshot(step.source)
    inputs = snapshot.inputs_for(step.inputs)
    traced = trace(Flat(snapshot), inputs)
    with torch.no_grad():
        output_count = len(traced(*inputs))
    file = Path(tempfile.mkdtemp()) / "model.pt"
    torch.jit.save(traced, file)
    return convert_with_pnnx(file, list(enumerate(step.inputs)), output_count, step.folder)
