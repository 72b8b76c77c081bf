"""Saves a snapshot as a TorchScript file that takes the model's tensors in order."""

import traceback
from pathlib import Path
from typing import Any

import torch

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.device import use_device
from bakeoff.sdk.pytorch.snapshot import Flat, Snapshot
from bakeoff.sdk.pytorch.trace import trace
from bakeoff.sdk.tools import edit_archive


def convert(step: Step) -> Made:
    # A trace keeps the device of each tensor that the model makes.
    use_device(step.options["device"], "fp32")
    snapshot = Snapshot(step.source, step.options["device"])
    method = step.options["method"]
    file = step.folder / "model.pt"
    # Scripting comes first because it keeps data-dependent branches, for which a trace is refused.
    if method != "trace":
        try:
            save(_script(snapshot, step), file)
            return Made(file.name, facts={"method": "script"})
        except Exception:
            if method == "script":
                raise
            traceback.print_exc()
    if _reads_sizes(snapshot.module) and any(None in spec.open_shape for spec in step.inputs):
        raise NotImplementedError("tracing an exported program fixes its batch size")
    save(trace(Flat(snapshot), snapshot.inputs_for(step.inputs)), file)
    return Made(file.name, facts={"method": "trace"})


def save(module: Any, file: Path) -> None:
    """Leaves out the debugging records, with the source's lines and paths, and a trace's example inputs."""
    torch.jit.save(module, file)
    edit_archive(
        file,
        lambda name, content: None if name.endswith(".debug_pkl") or "/traced_inputs" in name else content,
    )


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
