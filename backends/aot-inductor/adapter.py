"""An AOTInductor package, called from Python."""

import functools
from collections.abc import Callable
from typing import Any

from bakeoff.backend import Load, shipped_model
from bakeoff.sources.pytorch import from_numpy
from bakeoff.sources.pytorch_host import TorchAdapter


class Adapter(TorchAdapter):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self._model = shipped_model(__file__, load)
        self._takes_arrays = load.options["call"] == "arrays" and load.device == "cpu"

    def describe(self) -> dict[str, object]:
        return self._facts_of(self._model.package.get_metadata()["AOTI_DEVICE_KEY"], "fp32")

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """The package takes a flat list, so the wrapper that unpacks nested arguments has nothing to do."""
        if self._takes_arrays:
            return functools.partial(self._model, inputs)
        run, tensors = self._model.package.loader.run, [from_numpy(array) for array in inputs]
        return self._transfers.bind(run, tensors) if self._transfers else functools.partial(run, tensors)

    def outputs(self, result: Any) -> list[Any]:
        return list(result) if self._takes_arrays else super().outputs(result)
