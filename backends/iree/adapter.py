"""IREE's runtime, through its Python API."""

import functools
import re
import time
from collections.abc import Callable
from typing import Any

from iree import runtime
from ship.model import fetched, is_software

from bakeoff.backend import Load, shipped_model, thread_names
from bakeoff.sdk.cuda import nvml_uuid


def await_thread_names(before: list[str]) -> None:
    """A new thread bears its parent's name until it first runs, which on a busy machine can take a while."""
    deadline = time.monotonic() + 2
    while thread_names().count(before[0]) > before.count(before[0]) and time.monotonic() < deadline:
        time.sleep(0.001)


class Adapter:
    def __init__(self, load: Load) -> None:
        threads_before = thread_names()
        self._model = shipped_model(__file__, load)
        self._device, self._found = load.device, self._model.found
        self._placement = "pageable"
        if self._device == "cpu":
            await_thread_names(threads_before)

    def describe(self) -> dict[str, object]:
        facts: dict[str, object] = {"device": self._device, "precision": "fp32", "driver": self._model.driver}
        if self._device != "cpu":
            if re.fullmatch(r"GPU-(-?[0-9a-f]){32}", self._found["path"]):
                facts["uuid"] = nvml_uuid(self._found["path"].removeprefix("GPU-"))
            # For Vulkan, the driver follows in brackets.
            name = re.sub(r" \(([^()]|\([^()]*\))*\)$", "", self._found["name"])
            software = "yes" if is_software(self._found) else "no"
            return facts | {"hardware": name, "software": software, "placements": "resident"}
        # With local-task the caller only waits.
        return facts | {"threads": sum(name.startswith("iree-worker") for name in thread_names()) or 1}

    def place(self, placement: str) -> None:
        self._placement = placement

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._placement != "resident":
            return functools.partial(self._model, inputs)
        return functools.partial(
            self._model.function, *(runtime.asdevicearray(self._model.device, array) for array in inputs)
        )

    def outputs(self, result: Any) -> list[Any]:
        return list(
            fetched(self._model.device, self._model.driver, result)
            if self._placement == "resident"
            else result
        )
