"""The model as TorchScript. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        torch.set_num_threads(settings["threads"])
        self._device = settings["device"]
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = (
            settings["precision"] == "tf32"
        )
        torch.backends.cudnn.benchmark = True
        self.module = torch.jit.load(file, self._device)

    def __call__(self, inputs: list[Any]) -> list[Any]:
        with torch.inference_mode():
            result = self.module(*(torch.from_numpy(array).to(self._device) for array in inputs))
        return [torch.as_tensor(leaf).numpy(force=True) for leaf in tree_leaves(result) if leaf is not None]
