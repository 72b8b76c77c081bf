"""The model on ExecuTorch. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

import executorch.kernels.quantized  # noqa: F401  # It registers the operators that XNNPACK leaves over.
import torch
from executorch.extension.pybindings import portable_lib
from executorch.runtime import Runtime


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        # XNNPACK keeps a pointer to the pool, so this comes before the method is loaded.
        portable_lib._unsafe_reset_threadpool(settings["threads"])
        self._program = Runtime.get().load_program(file)
        self.forward = self._program.load_method("forward")

    def __call__(self, inputs: list[Any]) -> list[Any]:
        results = self.forward.execute(list(map(torch.from_numpy, inputs)))
        return [torch.as_tensor(result).numpy() for result in results if result is not None]
