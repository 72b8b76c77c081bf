"""The model on IREE. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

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


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        driver = settings["options"]["driver"]
        if driver == "auto":
            driver = "local-task" if settings["device"] == "cpu" else settings["device"]
        runtime.flags.parse_flags(f"--task_topology_group_count={settings['threads']}")
        self._driver, self._device = driver, runtime.get_driver(driver).create_default_device()
        config = runtime.Config(device=self._device)
        module = runtime.VmModule.mmap(config.vm_instance, str(file))
        public = [name for name in module.function_names if not name.startswith("__") and "$" not in name]
        name = settings["options"]["function"] or ("main" if "main" in public else public[0])
        self._function = runtime.load_vm_module(module, config)[name]

    def __call__(self, inputs: list[Any]) -> list[Any]:
        return fetched(self._device, self._driver, self._function(*inputs))
