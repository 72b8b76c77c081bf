"""The model on IREE. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

from iree import runtime


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        driver = settings["options"]["driver"]
        if driver == "auto":
            driver = "local-task" if settings["device"] == "cpu" else settings["device"]
        runtime.flags.parse_flags(f"--task_topology_group_count={settings['threads']}")
        config = runtime.Config(device=runtime.get_driver(driver).create_default_device())
        module = runtime.VmModule.mmap(config.vm_instance, str(file))
        public = [name for name in module.function_names if not name.startswith("__") and "$" not in name]
        name = settings["options"]["function"] or ("main" if "main" in public else public[0])
        self._function = runtime.load_vm_module(module, config)[name]

    def __call__(self, inputs: list[Any]) -> list[Any]:
        result = self._function(*inputs)
        return [array.to_host() for array in (result if isinstance(result, tuple) else (result,))]
