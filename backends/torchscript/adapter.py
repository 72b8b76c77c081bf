"""A saved TorchScript file, called from Python."""

import functools
from collections.abc import Callable
from typing import Any

from bakeoff.backend import Load, shipped_model
from bakeoff.sources.pytorch_host import ModuleAdapter


class Adapter(ModuleAdapter):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self._model = shipped_model(__file__, load)
        self._takes_arrays = load.options["call"] == "arrays" and load.device == "cpu"
        self.host(self._model.module, lambda tensors: (tuple(tensors), {}))

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        return functools.partial(self._model, inputs) if self._takes_arrays else super().bind(inputs)

    def outputs(self, result: Any) -> list[Any]:
        return list(result) if self._takes_arrays else super().outputs(result)
