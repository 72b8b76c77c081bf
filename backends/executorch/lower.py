"""Lowers a snapshot to a .pte file for one set of shapes, in fp32 or fp16."""

import torch
from lowering import lower

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import Snapshot, export_program


class _Half(torch.nn.Module):
    """Takes and gives fp32, as the source does."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module.half()

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = self.module(*(each.half() if each.dtype == torch.float32 else each for each in tensors))
        return tuple(each.float() if each.dtype == torch.float16 else each for each in results)


def convert(step: Step) -> Made:
    snapshot, precision = Snapshot(step.source), step.options.get("precision", "fp32")
    program = export_program(snapshot, step.inputs, _Half if precision == "fp16" else None)
    return lower(program, step.folder, delegate=step.options["kernels"] == "xnnpack", precision=precision)
