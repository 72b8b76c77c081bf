"""The model as TorchScript. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        torch.set_num_threads(settings["threads"])
        self._module = torch.jit.load(file)

    def __call__(self, inputs: list[Any]) -> list[Any]:
        with torch.inference_mode():
            result = self._module(*map(torch.from_numpy, inputs))
        return [torch.as_tensor(leaf).numpy() for leaf in tree_leaves(result) if leaf is not None]
