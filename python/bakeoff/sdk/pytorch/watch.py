"""Learns from one call of a PyTorch model what its inputs are used for and where its outputs come from."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.weak import WeakIdKeyDictionary

from bakeoff.sdk.pytorch.snapshot import tensors_in

_COPIES = {"clone", "cat", "stack", "_unsafe_view", "_to_copy", "index", "gather"}


def watch_tables(module: Any, tensors: list[torch.Tensor]) -> list[int | None]:
    """For each tensor, the rows of the smallest embedding that looks it up; filled in by the next call."""
    rows: list[int | None] = [None] * len(tensors)

    def note(table: Any, arguments: tuple[Any, ...]) -> None:
        for index, tensor in enumerate(tensors):
            if arguments and (arguments[0].data_ptr(), arguments[0].numel()) == (
                tensor.data_ptr(),
                tensor.numel(),
            ):
                rows[index] = min(rows[index] or table.num_embeddings, table.num_embeddings)

    for part in module.modules():
        if type(part) is torch.nn.Embedding:  # A subclass may look up something other than its argument.
            part.register_forward_pre_hook(note)
    return rows


class SigmoidWatch(TorchDispatchMode):
    """`results` holds the tensors whose values come straight from a sigmoid."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.results = WeakIdKeyDictionary()

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        name = function.__name__.partition(".")[0]
        moves = name in _COPIES or getattr(function, "is_view", False)
        if name in ("sigmoid", "sigmoid_") or (
            moves and any(part in self.results for part in tensors_in(args[:1]))
        ):
            self.results.update(dict.fromkeys(tensors_in(result), True))
        return result
