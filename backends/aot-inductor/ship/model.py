"""The model as AOTInductor compiled it for this CPU. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

import torch
from torch._inductor import aoti_load_package


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        torch.set_num_threads(settings["threads"])
        self._package = aoti_load_package(str(file))

    def __call__(self, inputs: list[Any]) -> list[Any]:
        return [tensor.numpy() for tensor in self._package.loader.run(list(map(torch.from_numpy, inputs)))]
