"""An AOTInductor package, called from Python."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._inductor import aoti_load_package

from bakeoff.backend import Load
from bakeoff.sources.pytorch import flatten_result, from_numpy, to_numpy


class Adapter:
    def __init__(self, load: Load) -> None:
        torch.set_num_threads(load.threads)
        self._model = aoti_load_package(str(load.artifact))

    def describe(self) -> dict[str, object]:
        device = self._model.get_metadata()["AOTI_DEVICE_KEY"]
        return {
            "device": device,
            "precision": "fp32",
            "threads": torch.get_num_threads(),
            "version": torch.__version__,
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """The package takes a flat list, so the wrapper that unpacks nested arguments has nothing to do."""
        return functools.partial(self._model.loader.run, [from_numpy(array) for array in inputs])

    def outputs(self, result: object) -> list[Any]:
        return [to_numpy(tensor) for tensor in flatten_result(result)]
