"""An AOTInductor package, called from Python."""

import functools
from collections.abc import Callable
from typing import Any

from torch._inductor import aoti_load_package

from bakeoff.backend import Load
from bakeoff.sources.pytorch import from_numpy
from bakeoff.sources.pytorch_host import TorchAdapter


class Adapter(TorchAdapter):
    def __init__(self, load: Load) -> None:
        super().__init__(load)
        self._model = aoti_load_package(str(load.artifact))

    def describe(self) -> dict[str, object]:
        return self._facts_of(self._model.get_metadata()["AOTI_DEVICE_KEY"], "fp32")

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """The package takes a flat list, so the wrapper that unpacks nested arguments has nothing to do."""
        run, tensors = self._model.loader.run, [from_numpy(array) for array in inputs]
        return self._transfers.bind(run, tensors) if self._transfers else functools.partial(run, tensors)
