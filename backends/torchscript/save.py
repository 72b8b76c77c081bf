"""Saves a snapshot as a TorchScript file that takes the model's tensors in order."""

import traceback
from typing import Any

import torch

from bakeoff.backend import Made, Step
from bakeoff.sources.pytorch import Flat, Snapshot
from bakeoff.sources.pytorch_device import use_device


def convert(step: Step) -> Made:
    use_device(
        step.options["device"], "fp32"
    )  # A trace keeps the device of each tensor that the model makes.
    snapshot = Snapshot(step.source, step.options["device"])
    method = step.options["method"]
    file = step.folder / "model.pt"
    # Scripting comes first because it keeps data-dependent branches, which tracing freezes.
    if method != "trace":
        try:
            torch.jit.save(_script(snapshot, step), file)
            return Made(file.name, facts={"method": "script"})
        except Exception:
            if method == "script":
                raise
            traceback.print_exc()
    if _reads_sizes(snapshot.module) and any(None in spec.shape for spec in step.inputs):
        raise NotImplementedError("tracing an exported program fixes its batch size")
    with torch.no_grad():
        torch.jit.save(
            torch.jit.trace(Flat(snapshot), snapshot.inputs_for(step.inputs), check_trace=False), file
        )
    return Made(file.name, facts={"method": "trace"})


def _reads_sizes(module: object) -> bool:
    """An exported program does so with an operator that tracing records as a constant."""
    return isinstance(module, torch.fx.GraphModule) and bool(
        module.graph.find_nodes(op="call_function", target=torch.ops.aten.sym_size.int)
    )


def _script(snapshot: Snapshot, step: Step) -> Any:
    if not snapshot.takes_only_tensors:
        raise NotImplementedError(
            "only a model whose arguments are all tensors is scripted; use method=trace"
        )
    scripted = torch.jit.script(snapshot.module)
    with torch.no_grad():
        scripted(
            *snapshot.inputs_for(step.inputs)
        )  # Some models compile, and fail only when they are called.
    return scripted
