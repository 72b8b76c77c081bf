"""The model under torch.compile, which its first call runs. Call it with NumPy arrays, in order."""

from pathlib import Path
from typing import Any

import torch
import torch._inductor.config

from bakeoff.sdk.pytorch.autocast import NARROW, Autocast
from bakeoff.sdk.pytorch.snapshot import Arguments, Snapshot, from_numpy, to_arrays


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        torch.set_num_threads(settings["threads"])
        self._device, options = settings["device"], settings["options"]
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = (
            settings["precision"] == "tf32"
        )
        torch.backends.cudnn.benchmark = True
        torch._inductor.config.freezing = options["freezing"] == "yes"
        self.snapshot = Snapshot(file, self._device)
        self._is_narrow = settings["precision"] in NARROW
        module = Autocast(self.snapshot, settings["precision"]) if self._is_narrow else self.snapshot.module
        self.module = torch.compile(module, mode=options["mode"], dynamic=False)

    def arguments(self, tensors: list[torch.Tensor]) -> Arguments:
        return (tuple(tensors), {}) if self._is_narrow else self.snapshot.arguments(tensors)

    def __call__(self, inputs: list[Any]) -> list[Any]:
        """It is a few microseconds quicker if the caller has entered `torch.inference_mode()`."""
        if torch.is_inference_mode_enabled():
            return self._run(inputs)
        with torch.inference_mode():
            return self._run(inputs)

    def _run(self, inputs: list[Any]) -> list[Any]:
        tensors = list(map(from_numpy, inputs))
        args, kwargs = self.arguments(
            tensors if self._device == "cpu" else [each.to(self._device) for each in tensors]
        )
        return to_arrays(self.module(*args, **kwargs))
