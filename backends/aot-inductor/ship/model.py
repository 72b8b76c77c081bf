"""The model as AOTInductor compiled it here. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

import torch
from torch._inductor import aoti_load_package


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        torch.set_num_threads(settings["threads"])
        self._device = settings["device"]
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = (
            settings["precision"] == "tf32"
        )
        torch.backends.cudnn.benchmark = True
        self.package = aoti_load_package(str(file))

    def __call__(self, inputs: list[Any]) -> list[Any]:
        tensors = [torch.from_numpy(array).to(self._device) for array in inputs]
        return [tensor.numpy(force=True) for tensor in self.package.loader.run(tensors)]
