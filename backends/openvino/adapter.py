"""OpenVINO through its Python API, called as a bundle calls it."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import openvino
from compiling import PRECISIONS, naming_missing_operators

from bakeoff.backend import Load, shipped_model


class Adapter:
    def __init__(self, load: Load) -> None:
        with naming_missing_operators():
            self._model = shipped_model(__file__, load)

    def share(self) -> "Adapter":
        other = copy.copy(self)
        other._model = self._model.share()
        return other

    def describe(self) -> dict[str, object]:
        read = self._model.compiled.get_property
        precision = read("INFERENCE_PRECISION_HINT").get_type_name()
        return {
            "device": ",".join(read("EXECUTION_DEVICES")).lower(),
            "precision": PRECISIONS.get(precision, precision),
            "threads": read("INFERENCE_NUM_THREADS"),
            "streams": read("NUM_STREAMS"),
            "version": openvino.get_version(),
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        return functools.partial(self._model, inputs)

    def outputs(self, result: list[Any]) -> list[Any]:
        return result
