"""Traces a snapshot with autocast's casts, and freezes it so that the weights are cast only once."""

import torch
from save import save

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.autocast import Autocast
from bakeoff.sdk.pytorch.device import use_device
from bakeoff.sdk.pytorch.profile import lowered_facts
from bakeoff.sdk.pytorch.snapshot import Snapshot
from bakeoff.sdk.pytorch.trace import trace


def convert(step: Step) -> Made:
    device, precision = step.options["device"], step.options["precision"]
    use_device(device, precision)
    snapshot = Snapshot(step.source, device)
    facts = lowered_facts(snapshot, step.inputs, precision)
    traced = trace(Autocast(snapshot, precision), snapshot.inputs_for(step.inputs))
    save(torch.jit.freeze(traced, optimize_numerics=False), step.folder / "model.pt")
    return Made("model.pt", facts=facts | {"method": "trace"})
