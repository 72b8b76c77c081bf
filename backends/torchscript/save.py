"""Saves a snapshot as a TorchScript file that takes the model's tensors in order."""

import traceback
from typing import Any

import torch

from bakeoff.backend import Made, Step
from bakeoff.sources.pytorch import Flat, Snapshot


def convert(step: Step) -> Made:
    snapshot = Snapshot(step.source)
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
    if isinstance(snapshot.module, torch.fx.GraphModule):
        _make_sizes_traceable(snapshot.module)
    with torch.no_grad():
        torch.jit.save(
            torch.jit.trace(Flat(snapshot), snapshot.inputs_for(step.inputs), check_trace=False), file
        )
    return Made(file.name, facts={"method": "trace"})


def _make_sizes_traceable(module: torch.fx.GraphModule) -> None:
    """An exported program reads sizes with an operator that tracing records as a constant."""
    for node in list(module.graph.find_nodes(op="call_function", target=torch.ops.aten.sym_size.int)):
        with module.graph.inserting_before(node):
            node.replace_all_uses_with(module.graph.call_method("size", node.args))
        module.graph.erase_node(node)
    module.recompile()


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
