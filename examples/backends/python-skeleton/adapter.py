"""An adapter in Python. Only the call that `bind` returns is timed."""

import functools
from collections.abc import Callable
from typing import Any

from onnx.reference import ReferenceEvaluator

from bakeoff.backend import Load


class Adapter:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._model = ReferenceEvaluator(str(load.artifact))

    def describe(self) -> dict[str, object]:
        """The threads are left out, because this runtime cannot tell them."""
        return {"device": "cpu", "precision": "fp32"}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        feed = {spec.name: array for spec, array in zip(self._load.inputs, inputs, strict=True)}
        return functools.partial(self._model.run, self._load.outputs or None, feed)

    def outputs(self, result: list[Any]) -> list[Any]:
        return result
