"""A snapshot's module as the eager backend calls it."""

from typing import Any

import torch

from bakeoff.backend import Load
from bakeoff.sdk.pytorch.autocast import NARROW, float_weights, widened
from bakeoff.sdk.pytorch.host import ModuleAdapter
from bakeoff.sdk.pytorch.profile import operators_in
from bakeoff.sdk.pytorch.snapshot import SCRIPT, Snapshot, flatten_result, to_numpy
from bakeoff.sources.operators import census


class Eager(ModuleAdapter):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        snapshot = Snapshot(load.artifact, load.device)
        self.module = snapshot.module
        self._precision = load.precision
        self._facts: dict[str, str] = {}
        if load.artifact.name == SCRIPT:
            # A TorchScript file has no eager form. The nearest thing runs its operators one by one.
            torch._C._set_graph_executor_optimize(False)
        if load.precision not in NARROW:
            self.host(self.module, snapshot.arguments)
            return

        # Autocast casts a weight only once if it could have a gradient, and outside inference mode.
        for weight in float_weights(self.module):
            weight.requires_grad_()
        modes = (torch.no_grad(), torch.autocast(load.device, NARROW[load.precision]))
        self.host(self.module, snapshot.arguments, modes)
        args, kwargs = snapshot.arguments(snapshot.inputs_for(load.inputs))
        self._facts = census(operators_in(lambda: self.module(*args, **kwargs), repeat=False), load.precision)

    def describe(self) -> dict[str, object]:
        return super().describe() | self._facts

    def _arrays(self, result: object) -> list[Any]:
        if self._precision not in NARROW:
            return super()._arrays(result)
        return [to_numpy(widened(tensor, NARROW[self._precision])) for tensor in flatten_result(result)]
