"""An AOTInductor package, called from Python."""

import functools
from collections.abc import Callable
from typing import Any

from bakeoff.backend import Load, shipped_model
from bakeoff.sdk.pytorch.host import TorchAdapter, shipped_call
from bakeoff.sdk.pytorch.snapshot import from_numpy


class Adapter(TorchAdapter):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self._model = shipped_model(__file__, load)

    def describe(self) -> dict[str, object]:
        return self._facts_of(self._model.package.get_metadata()["AOTI_DEVICE_KEY"], "fp32")

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """The package takes a flat list, so the wrapper that unpacks nested arguments has nothing to do."""
        run = self._model.package.loader.run
        if self._times_arrays:
            return shipped_call(self._model, inputs, lambda: self._arrays(run(list(map(from_numpy, inputs)))))
        tensors = [from_numpy(array) for array in inputs]
        return self._transfers.bind(run, tensors) if self._transfers else functools.partial(run, tensors)
