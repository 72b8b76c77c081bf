"""IREE's runtime, through its Python API."""

import time
from collections.abc import Callable
from typing import Any

from entry_point import choose
from iree import runtime

from bakeoff.backend import Load, thread_names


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
            self._hardware = driver.query_available_devices()[0]["name"]
            device = driver.create_default_device()
        except (RuntimeError, ValueError, IndexError) as error:
            raise ImportError(f"IREE finds no {self._driver} device: {error}") from error
        if "llvmpipe" in self._hardware or "SwiftShader" in self._hardware:
            raise ImportError(f"the only Vulkan device is {self._hardware}, which is the CPU")
        if self._device == "cpu":
            await_thread_names(threads_before)
        config = runtime.Config(device=device)
        module = runtime.VmModule.mmap(config.vm_instance, str(load.artifact))
        name = choose(module.function_names, load.options["function"])
        self._function = runtime.load_vm_module(module, config)[name]

    def describe(self) -> dict[str, object]:
        facts: dict[str, object] = {"device": self._device, "precision": "fp32", "driver": self._driver}
        if self._device != "cpu":
            return facts | {"hardware": self._hardware}
        # With local-task the caller only waits.
        return facts | {"threads": sum(name.startswith("iree-worker") for name in thread_names()) or 1}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        function = self._function

        def call() -> list[Any]:
            result = function(*inputs)
            return [array.to_host() for array in (result if isinstance(result, tuple) else (result,))]

        return call

    def outputs(self, result: list[Any]) -> list[Any]:
        return result
