"""What the adapters that run in PyTorch's own process have in common."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from bakeoff.backend import Load
from bakeoff.sdk.pytorch.device import use_device
from bakeoff.sdk.pytorch.snapshot import Arguments, from_numpy, to_arrays

_PRECISIONS = {torch.bfloat16: "bf16", torch.float16: "fp16", torch.float32: "fp32", torch.float64: "fp64"}

_refusing: set[object] = set()


def shipped_call(model: Any, inputs: list[Any], otherwise: Callable[[], list[Any]]) -> Callable[[], object]:
    """Calls a bundle's model. No bundle passes bfloat16, so one that has refused it runs `otherwise`."""

    def call() -> object:
        if model not in _refusing:
            try:
                return model(inputs)
            except TypeError:
                _refusing.add(model)
        return otherwise()

    return call


class TorchAdapter:
    """A subclass calls this constructor before it loads anything onto the device."""

    def __init__(self, load: Load) -> None:
        torch.set_num_threads(load.threads)
        self._transfers = use_device(load.device, load.precision)
        self._times_arrays = load.device == "cpu" and load.options.get("call") != "tensors"

    def _facts_of(self, device: str, precision: str) -> dict[str, object]:
        facts: dict[str, object] = {
            "precision": precision,
            "threads": torch.get_num_threads(),
            "version": torch.__version__,
        }
        return facts | (self._transfers.describe() if self._transfers else {}) | {"device": device}

    def place(self, placement: str) -> None:
        assert self._transfers
        self._transfers.placement = placement

    def _arrays(self, result: object) -> list[Any]:
        return to_arrays(result)

    def outputs(self, result: Any) -> list[Any]:
        return list(result) if self._times_arrays else self._arrays(result)


class ModuleAdapter(TorchAdapter):
    """Calls a module under inference mode, as PyTorch's documentation advises for deployment."""

    def host(
        self,
        module: Any,
        arguments: Callable[[list[torch.Tensor]], Arguments],
        modes: Sequence[Any] = (),
    ) -> None:
        """`modes` are context managers to call it under in place of that."""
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
        usual = "cuda" if self._transfers else "cpu"
        return self._facts_of(
            weights[0].device.type if weights else usual,
            next((name for dtype, name in _PRECISIONS.items() if dtype in dtypes), "fp32"),
        )

    def _call(self, tensors: list[torch.Tensor]) -> object:
        args, kwargs = self._arguments(tensors)
        return self._module(*args, **kwargs)

    def bind_tensors(self, inputs: list[Any]) -> Callable[[], object]:
        """The call leaves out the way from NumPy and back, as a profile must."""
        args, kwargs = self._arguments([from_numpy(array) for array in inputs])
        return functools.partial(self._module, *args, **kwargs)

    def _call_on_arrays(self, inputs: list[Any]) -> list[Any]:
        return self._arrays(self._call(list(map(from_numpy, inputs))))

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._transfers:
            return self._transfers.bind(self._call, [from_numpy(array) for array in inputs])
        return (
            functools.partial(self._call_on_arrays, inputs)
            if self._times_arrays
            else self.bind_tensors(inputs)
        )
