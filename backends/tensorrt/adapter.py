"""A TensorRT engine, called as a bundle calls it."""

import functools
from collections.abc import Callable
from typing import Any

import tensorrt

from bakeoff.backend import Load, shipped_model
from bakeoff.sdk import cuda


class Adapter:
    def __init__(self, load: Load) -> None:
        self._model = shipped_model(__file__, load)
        self._pinned = cuda.PinnedArrays()
        self._placement = "pageable"

    def describe(self) -> dict[str, object]:
        return {**self._model.gpu.facts, "placements": "pinned,resident", "version": tensorrt.__version__}

    def place(self, placement: str) -> None:
        self._placement = placement

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._placement == "pageable":
            return functools.partial(self._model, inputs)
        if self._placement == "pinned":
            copies = [self._pinned.copy(place, array) for place, array in enumerate(inputs)]
            self._arrays = self._model.attach(copies, self._pinned.get)
            return functools.partial(self._model.run)
        self._arrays = self._model.attach(inputs)
        self._model.send()
        self._model.wait()
        return functools.partial(self._model.compute)

    def wait(self) -> None:
        if self._placement != "pageable":  # The bundle's own call has waited.
            self._model.wait()

    def outputs(self, result: list[Any] | None) -> list[Any]:
        if self._placement == "resident":
            self._model.fetch()
            self._model.wait()
        return list(result or self._arrays)
