"""Finds which axis of each of a module's inputs holds the batch, by calling it on two batches at once."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence

import torch

from bakeoff.sdk.pytorch.snapshot import Snapshot, flatten_result

Axes = tuple[int | None, ...]

MAX_TRIALS = 32


def find_batch_axes(snapshot: Snapshot, tensors: list[torch.Tensor], results: Sequence[torch.Tensor]) -> Axes:
    """None is for an input that all samples share. Where no trial shows otherwise, the batch is axis 0."""
    layouts = list(itertools.islice(_layouts(tensors), MAX_TRIALS))
    for axes in layouts if len(layouts) > 1 else []:
        with contextlib.suppress(Exception):  # A model refuses a wrong layout in any number of ways.
            if _keeps_samples_apart(snapshot, tensors, results, axes):
                return axes
    return layouts[0]


def _layouts(tensors: list[torch.Tensor]) -> Iterator[Axes]:
    """In the first, each input whose axis 0 is as long as the first one's has its batch there."""
    first = next((tensor for tensor in tensors if tensor.ndim), None)
    if first is None:
        yield (None,) * len(tensors)
        return
    may_be_time_major = first.ndim == 3 or (first.ndim == 2 and not first.is_floating_point())
    for lead in (0, 1) if may_be_time_major else (0,):

        def choices(tensor: torch.Tensor, lead: int = lead) -> list[int | None]:
            axes = [
                axis for axis in (lead, 1 - lead) if tensor.shape[axis : axis + 1] == (first.shape[lead],)
            ]
            if tensor is first:
                return [lead]
            return [*axes, None] if lead in axes else [None, *axes]

        yield from itertools.product(*map(choices, tensors))


def _keeps_samples_apart(
    snapshot: Snapshot, tensors: list[torch.Tensor], results: Sequence[torch.Tensor], axes: Axes
) -> bool:
    """Whether the example keeps its answers behind another batch, as it would not behind other time steps."""
    doubled = [
        tensor.clone()
        if axis is None
        else torch.cat(
            [tensor / 2 if tensor.is_floating_point() else tensor.flatten().roll(1).view_as(tensor), tensor],
            axis,
        )
        for tensor, axis in zip(tensors, axes, strict=True)
    ]
    args, kwargs = snapshot.arguments(doubled)
    with torch.no_grad():
        both = flatten_result(snapshot.module(*args, **kwargs))
    kept = [
        (whole.narrow(axis, size, size) - alone).abs().max() <= 1e-3 * alone.abs().max()
        for whole, alone in zip(both, results, strict=True)
        if alone.is_floating_point() and whole.ndim == alone.ndim
        for axis, size in enumerate(alone.shape)
        if whole.shape[axis] == 2 * size
    ]
    return bool(kept) and all(kept)
