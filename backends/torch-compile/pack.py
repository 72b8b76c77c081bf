"""Copies a snapshot for a bundle, without its example's values, its compiler's cache and its local paths."""

import importlib.metadata
import json
import sys
from types import FunctionType, SimpleNamespace
from typing import Any

import cloudpickle
import torch
from torch.utils import _pytree as pytree

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import ARGUMENTS, PROGRAM, Snapshot


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle drops the file names in code, and keeps those of a function's module."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, FunctionType) and value.__globals__.get("__name__") not in sys.modules:
            for key in ("__file__", "__path__"):
                value.__globals__.pop(key, None)
        return super().reducer_override(value)


def _packages(step: Step) -> list[str]:
    """Returns those whose classes the snapshot names."""
    listed = step.source.with_name("libraries.json")
    modules = json.loads(listed.read_bytes()) if listed.exists() else {}
    known = importlib.metadata.packages_distributions()
    return [known[module][0] for module in modules if module in known]


def convert(step: Step) -> Made:
    snapshot = Snapshot(step.source)
    pickle = SimpleNamespace(__name__="cloudpickle", Pickler=_Pickler)
    blank = pytree.tree_map_only(torch.Tensor, torch.zeros_like, snapshot.example)
    if blank is not None:
        torch.save(blank, step.folder / ARGUMENTS, pickle_module=pickle)
    if step.source.name == PROGRAM:
        program = snapshot.program
        program.example_inputs = blank
        for part in program.graph_module.modules():
            for node in part.graph.nodes:
                node.meta.pop("stack_trace", None)
        torch.export.save(program, step.folder / PROGRAM)
    else:
        torch.save(snapshot.module, step.folder / step.source.name, pickle_module=pickle)
    return Made(step.source.name, facts={"packages": " ".join(_packages(step))})
