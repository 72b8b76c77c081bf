"""A snapshot's module as the eager backend calls it."""

from typing import Any

import torch

from bakeoff.backend import Load
from bakeoff.sources.operators import census
from bakeoff.sources.pytorch import SCRIPT, Snapshot, flatten_result, to_numpy
from bakeoff.sources.pytorch_host import ModuleAdapter
from bakeoff.sources.pytorch_profile import operators_in

_NARROW = {"fp16": torch.float16, "bf16": torch.bfloat16}


class Eager(ModuleAdapter):
    """fp16 and bf16 are autocast's, which PyTorch's documentation advises over casting the model."""

    def __init__(self, load: Load) -> None:
        super().__init__(load)
        snapshot = Snapshot(load.artifact, load.device)
        self.module = snapshot.module
        self._precision = load.precision
        self._facts: dict[str, str] = {}
        if load.artifact.name == SCRIPT:
            # A TorchScript file has no eager form. The nearest thing runs its operators one by one.
            torch._C._set_graph_executor_optimize(False)
        if load.precision not in _NARROW:
            self.host(self.module, snapshot.arguments)
            return

        weights = [weight for weight in self.module.parameters() if weight.is_floating_point()]
        if any(weight.dtype != torch.float32 for weight in weights):
            raise NotImplementedError("autocast lowers fp32, and the model's weights are of another type")
        # Autocast casts a weight only once if it could have a gradient, and outside inference mode.
        for weight in weights:
            weight.requires_grad_()
        modes = (torch.no_grad(), torch.autocast(load.device, _NARROW[load.precision]))
        self.host(self.module, snapshot.arguments, modes)
        args, kwargs = snapshot.arguments(snapshot.inputs_for(load.inputs))
        self._facts = census(operators_in(lambda: self.module(*args, **kwargs), repeat=False), load.precision)

    def describe(self) -> dict[str, object]:
        return super().describe() | self._facts

    def outputs(self, result: object) -> list[Any]:
        narrow = _NARROW.get(self._precision)
        return [
            to_numpy(tensor.float() if tensor.dtype == narrow else tensor)
            for tensor in flatten_result(result)
        ]
