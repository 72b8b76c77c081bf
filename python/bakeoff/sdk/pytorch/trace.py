"""Traces a PyTorch model, unless the trace would answer wrongly for other inputs."""

import traceback
from pathlib import Path
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from bakeoff.sdk.pytorch.snapshot import Flat, tensors_in

# These hand a tensor's values to Python, where a trace cannot follow them.
_READERS = {
    "__bool__", "__int__", "__index__", "__float__", "__complex__", "__contains__", "__array__", "__dlpack__",
    "item", "tolist", "numpy", "is_nonzero", "equal", "allclose",
}  # fmt: skip
# While tracing, sizes are tensors too. Those of the inputs are the same in every call.
_SIZES = {"size", "shape", "numel", "nelement", "stride", "dim", "ndim", "__len__", "_shape_as_tensor"}
# These take nothing but a size and a type from their first argument.
_FILLERS = {
    "zeros_like",
    "ones_like",
    "empty_like",
    "full_like",
    "new_zeros",
    "new_ones",
    "new_empty",
    "new_full",
}
# The size of what these give follows the values that they take.
_SELECTORS = {"nonzero", "argwhere", "masked_select", "unique", "unique_consecutive", "nms", "bincount"}


def _selects(name: str, args: Any) -> bool:
    is_masked = name == "__getitem__" and any(index.dtype == torch.bool for index in tensors_in(args[1:]))
    return is_masked or name in _SELECTORS or (name == "where" and len(args) == 1)


class _ValueWatch(TorchFunctionMode):
    """Follows the inputs' values through a call. `readers` has each line that takes one into Python."""

    def __init__(self, inputs: tuple[torch.Tensor, ...]) -> None:
        super().__init__()
        # For each tensor that depends on the inputs' values, whether its size does too.
        self._dependent = WeakIdKeyDictionary(dict.fromkeys(inputs, False))
        self.readers: list[str] = []

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        name = function.__self__.__name__ if function.__name__ == "__get__" else function.__name__
        taken = [tensor for tensor in tensors_in((args, kwargs)) if tensor in self._dependent]
        has_varying_size = any(self._dependent[tensor] for tensor in taken)
        if not taken or (name in _SIZES | _FILLERS and not has_varying_size) or name in ("dim", "ndim"):
            return result
        if name in _READERS or name == "__len__":
            self.readers.append(_calling_line())
        written = [args[0]] if name == "__setitem__" else []
        for tensor in [*tensors_in(list(result) if isinstance(result, torch.Size) else result), *written]:
            self._dependent[tensor] = has_varying_size or _selects(name, args)
        return result


def _calling_line() -> str:
    own = (__file__, str(Path(torch.__file__).parent))
    frame = next(frame for frame in reversed(traceback.extract_stack()) if not frame.filename.startswith(own))
    return f"line {frame.lineno} of {Path(frame.filename).name}"


class _Watched(torch.nn.Module):
    def __init__(self, flat: Flat) -> None:
        super().__init__()
        self.flat, self.training = flat, False
        self.readers: list[str] = []

    def forward(self, *tensors: torch.Tensor) -> Any:
        with _ValueWatch(tensors) as watch:
            result = self.flat(*tensors)
        self.readers += watch.readers
        return result


def trace(flat: Flat, inputs: tuple[torch.Tensor, ...]) -> Any:
    """Raises NotImplementedError if Python code acts on the inputs' values, which a trace would freeze."""
    module = _Watched(flat)
    with torch.no_grad():
        traced = torch.jit.trace(module, inputs, check_trace=False)
    if module.readers:
        raise NotImplementedError(
            f"{module.readers[0]} acts on the values of the inputs, and a trace would keep doing what it did "
            "for the example; write that with tensor operations such as torch.where"
        )
    return traced
