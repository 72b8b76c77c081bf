"""What the adapters that run in PyTorch's own process have in common."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from bakeoff.backend import Load
from bakeoff.sources.pytorch import Arguments, flatten_result, from_numpy, to_numpy

_PRECISIONS = {torch.bfloat16: "bf16", torch.float16: "fp16", torch.float32: "fp32", torch.float64: "fp64"}


class ModuleAdapter:
    """Calls a module under inference mode, as PyTorch's documentation advises for deployment."""

    def __init__(
        self,
        load: Load,
        module: Any,
        arguments: Callable[[list[torch.Tensor]], Arguments],
        modes: Sequence[Any] = (),
    ) -> None:
        """`modes` are context managers to call it under in place of that."""
        torch.set_num_threads(load.threads)
        self._module = module
        self._arguments = arguments
        # Entered for the adapter's life, so that no call pays for it.
        self._modes = contextlib.ExitStack()
        for mode in modes or [torch.inference_mode()]:
            self._modes.enter_context(mode)

    def __del__(self) -> None:
        if hasattr(self, "_modes"):
            self._modes.close()

    def describe(self) -> dict[str, object]:
        weights = list(self._module.parameters())
        dtypes = {weight.dtype for weight in weights}
        return {
            "device": weights[0].device.type if weights else "cpu",
            "precision": next((name for dtype, name in _PRECISIONS.items() if dtype in dtypes), "fp32"),
            "threads": torch.get_num_threads(),
            "version": torch.__version__,
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        args, kwargs = self._arguments([from_numpy(array) for array in inputs])
        return functools.partial(self._module, *args, **kwargs)

    def outputs(self, result: object) -> list[Any]:
        return [to_numpy(tensor) for tensor in flatten_result(result)]
