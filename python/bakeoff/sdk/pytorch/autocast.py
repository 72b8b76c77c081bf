"""fp16 and bf16 are autocast's, which PyTorch's documentation advises over casting the model."""

from typing import Any

import torch

from bakeoff.sdk.pytorch.snapshot import SCRIPT, Flat, Snapshot

NARROW = {"fp16": torch.float16, "bf16": torch.bfloat16}


def float_weights(module: Any) -> list[torch.Tensor]:
    weights = [weight for weight in module.parameters() if weight.is_floating_point()]
    if any(weight.dtype != torch.float32 for weight in weights):
        raise NotImplementedError("autocast lowers fp32, and the model's weights are of another type")
    return weights


def widened(tensor: torch.Tensor, narrow: torch.dtype) -> torch.Tensor:
    return tensor.float() if tensor.dtype == narrow else tensor


class Autocast(Flat):
    """Has the casts within its call, where a tracer or a compiler sees them. It gives floats back."""

    def __init__(self, snapshot: Snapshot, precision: str) -> None:
        if snapshot.file.name == SCRIPT:
            raise NotImplementedError(
                f"a TorchScript file cannot be lowered to {precision}; give its Python code"
            )
        super().__init__(snapshot)
        float_weights(self.model)
        self.device, self.narrow = snapshot.device, NARROW[precision]

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        with torch.autocast(self.device, self.narrow, cache_enabled=False):
            results = super().forward(*tensors)
        return tuple(widened(result, self.narrow) for result in results)


def flat_in(snapshot: Snapshot, precision: str) -> Flat:
    return Autocast(snapshot, precision) if precision in NARROW else Flat(snapshot)
