"""A saved TorchScript file, called from Python."""

from collections.abc import Callable
from typing import Any

from bakeoff.backend import Load, shipped_model
from bakeoff.sdk.pytorch.host import ModuleAdapter, shipped_call


class Adapter(ModuleAdapter):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self._model = shipped_model(__file__, load)
        self.host(self._model.module, lambda tensors: (tuple(tensors), {}))

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if not self._times_arrays:
            return super().bind(inputs)
        return shipped_call(self._model, inputs, lambda: self._call_on_arrays(inputs))
