"""IREE's runtime, through its Python API."""

import functools
import re
import time
from collections.abc import Callable
from typing import Any

from entry_point import choose
from iree import runtime
from ship.model import fetched

from bakeoff.backend import Load, thread_names
from bakeoff.sources.cuda import nvml_uuid


def is_software(device: dict[str, Any]) -> bool:
    """IREE does not pass on a device's type, so Vulkan's software drivers are told by their names."""
    return any(name in device["name"].lower() for name in ("llvmpipe", "lavapipe", "swiftshader"))


def await_thread_names(before: list[str]) -> None:
    """A new thread bears its parent's name until it first runs, which on a busy machine can take a while."""
    deadline = time.monotonic() + 2
    while thread_names().count(before[0]) > before.count(before[0]) and time.monotonic() < deadline:
        time.sleep(0.001)


class Adapter:
    def __init__(self, load: Load) -> None:
        usual = "local-task" if load.device == "cpu" else load.device
        self._driver = usual if load.options["driver"] == "auto" else load.options["driver"]
        drivers = runtime.query_available_drivers()
        if self._driver not in drivers:
            raise ImportError(f'IREE has no driver "{self._driver}"; it has: {", ".join(drivers)}')
        self._device = "cpu" if self._driver.startswith("local-") else self._driver
        if self._device != load.device:
            raise ImportError(
                f"driver {self._driver} runs on {self._device}, and the device is {load.device}"
            )
        # The pool is made with the first device, and keeps its size for the life of the process.
        runtime.flags.parse_flags(f"--task_topology_group_count={load.threads}")
        threads_before = thread_names()
        try:
            driver = runtime.get_driver(self._driver)
            self._found = sorted(driver.query_available_devices(), key=is_software)[0]
            self._handle = device = driver.create_device(self._found)
        except (RuntimeError, ValueError, IndexError) as error:
            raise ImportError(f"IREE finds no {self._driver} device: {error}") from error
        self._placement = "pageable"
        self._fetch = functools.partial(fetched, device, self._driver)
        if self._device == "cpu":
            await_thread_names(threads_before)
        config = runtime.Config(device=device)
        module = runtime.VmModule.mmap(config.vm_instance, str(load.artifact))
        name = choose(module.function_names, load.options["function"])
        self._function = runtime.load_vm_module(module, config)[name]

    def describe(self) -> dict[str, object]:
        facts: dict[str, object] = {"device": self._device, "precision": "fp32", "driver": self._driver}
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
        """An entry function returns once the device has finished."""
        if self._placement == "resident":
            return functools.partial(
                self._function, *(runtime.asdevicearray(self._handle, array) for array in inputs)
            )
        function, fetch = self._function, self._fetch
        return lambda: fetch(function(*inputs))

    def outputs(self, result: Any) -> list[Any]:
        return list(self._fetch(result) if self._placement == "resident" else result)
