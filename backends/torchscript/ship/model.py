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
        """It is a few microseconds quicker if the caller has entered `torch.inference_mode()`."""
        if torch.is_inference_mode_enabled():
            return self._run(inputs)
        with torch.inference_mode():
            return self._run(inputs)

    def _run(self, inputs: list[Any]) -> list[Any]:
        tensors = map(torch.from_numpy, inputs)
        result = self.module(
            *(tensors if self._device == "cpu" else [each.to(self._device) for each in tensors])
        )
        if isinstance(result, torch.Tensor):
            return [result.numpy(force=True)]
        return [torch.as_tensor(leaf).numpy(force=True) for leaf in tree_leaves(result) if leaf is not None]
