"""The model on IREE. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

from entry_point import choose
from iree import runtime


def staged(device: Any, array: Any) -> Any:
    """Copies from a device through a host buffer. On Vulkan, IREE 3.14's own `to_host` fails on alignment."""
    source, done = array._buffer_view.get_buffer(), device.create_semaphore(0)
    target = device.allocator.allocate_buffer(
        int(runtime.MemoryType.HOST_LOCAL | runtime.MemoryType.DEVICE_VISIBLE),
        int(runtime.BufferUsage.TRANSFER_TARGET | runtime.BufferUsage.MAPPING_SCOPED),
        source.byte_length(),
    )
    device.queue_copy(source, target, [(done, 0)], [(done, 1)])
    runtime.HalFence.create_at(done, 1).wait()
    return target.map().asarray(array.shape, array.dtype)


def fetched(device: Any, driver: str, result: Any) -> list[Any]:
    arrays = result if isinstance(result, tuple) else (result,)
    return [
        staged(device, array) if driver == "vulkan" and 0 not in array.shape else array.to_host()
        for array in arrays
    ]


def is_software(device: dict[str, Any]) -> bool:
    """IREE does not pass on a device's type, so Vulkan's software drivers are told by their names."""
    return any(name in device["name"].lower() for name in ("llvmpipe", "lavapipe", "swiftshader"))


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        usual = "local-task" if settings["device"] == "cpu" else settings["device"]
        self.driver = usual if settings["options"]["driver"] == "auto" else settings["options"]["driver"]
        drivers = runtime.query_available_drivers()
        if self.driver not in drivers:
            raise ImportError(f'IREE has no driver "{self.driver}"; it has: {", ".join(drivers)}')
        if (kind := "cpu" if self.driver.startswith("local-") else self.driver) != settings["device"]:
            raise ImportError(f"driver {self.driver} runs on {kind}, and the device is {settings['device']}")
        # The pool is made with the first device, and keeps its size for the life of the process.
        runtime.flags.parse_flags(f"--task_topology_group_count={settings['threads']}")
        try:
            driver = runtime.get_driver(self.driver)
            self.found = sorted(driver.query_available_devices(), key=is_software)[0]
            self.device = driver.create_device(self.found)
        except (RuntimeError, ValueError, IndexError) as error:
            raise ImportError(f"IREE finds no {self.driver} device: {error}") from error
        config = runtime.Config(device=self.device)
        module = runtime.VmModule.mmap(config.vm_instance, str(file))
        self.function = runtime.load_vm_module(module, config)[
            choose(module.function_names, settings["options"]["function"], ValueError)
        ]

    def __call__(self, inputs: list[Any]) -> list[Any]:
        """An entry function returns once the device has finished."""
        return fetched(self.device, self.driver, self.function(*inputs))
