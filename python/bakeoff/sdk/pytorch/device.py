"""Runs PyTorch's calls on a GPU."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from bakeoff.sdk import cuda


class Transfers:
    """Making one proves that the GPU can be used, and sets the precision of fp32 products."""

    def __init__(self, precision: str) -> None:
        self._gpu = cuda.gpu_for(precision)
        if torch.version.cuda is None:
            raise ImportError(f"PyTorch {torch.__version__} was built without CUDA")
        try:
            torch.cuda.init()
        except RuntimeError as error:
            raise ImportError(f"PyTorch cannot use the GPU: {error}") from None
        # Left alone, convolutions use TF32 and matrix products do not.
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
        torch.backends.cudnn.benchmark = True  # As its tuning guide advises where shapes are fixed.
        self.placement = "pageable"

    def describe(self) -> dict[str, object]:
        is_tf32 = torch.backends.cuda.matmul.allow_tf32 or torch.backends.cudnn.allow_tf32
        return {**self._gpu.facts, "placements": "pinned,resident"} | (
            {"precision": "tf32"} if is_tf32 else {}
        )

    def bind(
        self, model: Callable[[list[torch.Tensor]], object], inputs: list[torch.Tensor]
    ) -> Callable[[], object]:
        wait, is_pinned = self._gpu.synchronize, self.placement == "pinned"
        if self.placement == "resident":
            inputs = [tensor.cuda() for tensor in inputs]
        elif is_pinned:
            inputs = [tensor.pin_memory() for tensor in inputs]
        wait()

        def alone() -> object:
            result = model(list(inputs))
            wait()
            return result

        def fetch(tensor: torch.Tensor) -> Any:
            return tensor.to("cpu", non_blocking=is_pinned)  # One that does not block is to pinned memory.

        def with_transfers() -> object:
            result = model([tensor.to("cuda", non_blocking=is_pinned) for tensor in inputs])
            result = (
                fetch(result)
                if isinstance(result, torch.Tensor)
                else tree_map_only(torch.Tensor, fetch, result)
            )
            wait()
            return result

        return alone if self.placement == "resident" else with_transfers


def use_device(device: str, precision: str) -> Transfers | None:
    return None if device == "cpu" else Transfers(precision)
