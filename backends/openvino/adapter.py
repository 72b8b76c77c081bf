"""OpenVINO through its Python API, called as a bundle calls it."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import openvino
import remote
from compiling import PRECISIONS, naming_missing_operators, require_device

from bakeoff.backend import Load, shipped_model


class Adapter:
    def __init__(self, load: Load) -> None:
        self._hardware = "" if load.device == "cpu" else require_device(load.device)
        self._placement = "pageable"
        with naming_missing_operators():
            self._model = shipped_model(__file__, load)

    def share(self) -> "Adapter":
        other = copy.copy(self)
        other._model = self._model.share()
        return other

    def describe(self) -> dict[str, object]:
        read = self._model.compiled.get_property
        precision = read("INFERENCE_PRECISION_HINT").get_type_name()
        # With one device it is a text, and with several a list. A device has a number if there are more.
        devices = read("EXECUTION_DEVICES")
        device = ",".join(
            name.partition(".")[0] for name in ([devices] if isinstance(devices, str) else devices)
        )
        facts = {
            "device": device.lower(),
            "precision": PRECISIONS.get(precision, precision),
            "version": openvino.get_version(),
        }
        if device == "CPU":
            return facts | {"threads": read("INFERENCE_NUM_THREADS"), "streams": read("NUM_STREAMS")}
        is_static = all(
            port.get_partial_shape().is_static and port.get_names() for port in self._model.outputs
        )
        return facts | {
            "hardware": self._hardware,
            "placements": "pinned,resident" * (device == "GPU" and is_static),
        }

    def place(self, placement: str) -> None:
        self._placement = placement

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._placement == "pageable":
            return functools.partial(self._model, inputs)
        return remote.placed_call(self._model, inputs, self._placement)

    def outputs(self, result: list[Any]) -> list[Any]:
        return result if self._placement == "pageable" else list(map(remote.fetched, result))
