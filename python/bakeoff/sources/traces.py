"""Writes a sample of a model's inner tensors, which src/commands/explain/study.cpp reads and compares."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bakeoff.backend import Made

# From each call.
TENSOR_VALUES = 1 << 14
OUTPUT_VALUES = 1 << 18


def _is_float(array: Any) -> bool:
    return isinstance(array, np.ndarray) and "float" in array.dtype.name


def _sampled(array: Any, most: int) -> Any:
    """The stride shares no factor with the size, so that it meets every channel."""
    stride = max(1, array.size // most)
    while math.gcd(stride, max(1, array.size)) > 1:
        stride += 1
    return array.reshape(-1)[::stride].astype(np.float32)


@dataclass
class Tensor:
    names: list[str]
    layer: str
    op: str
    inputs: list[str]
    shape: tuple[int, ...] = ()
    peak: float = 0
    finite: bool = True
    values: list[Any] = field(default_factory=list)

    def add(self, array: Any) -> None:
        """Its value in the next call."""
        if not _is_float(array):
            return
        wide = array.astype(np.float64 if array.dtype == np.float64 else np.float32, copy=False)
        finite = np.isfinite(wide)
        self.shape = array.shape
        self.peak = max(self.peak, float(np.max(np.abs(wide), initial=0, where=finite)))
        self.finite = self.finite and bool(finite.all())
        self.values.append(_sampled(wide, TENSOR_VALUES))


def write_trace(
    folder: Path, tensors: Sequence[Tensor], plain: Sequence[Any], exposed: Sequence[Any]
) -> Made:
    """`plain` and `exposed` are every call's outputs: without and with the inner tensors exposed."""
    with (folder / "trace.bin").open("wb") as file:

        def write(arrays: Sequence[Any]) -> int:
            file.writelines(array.tobytes() for array in arrays)
            return sum(array.size for array in arrays)

        index: dict[str, object] = {
            name: write([_sampled(output, OUTPUT_VALUES) for output in outputs if _is_float(output)])
            for name, outputs in (("plain", plain), ("exposed", exposed))
        }
        index["tensors"] = [vars(each) | {"values": None, "count": write(each.values)} for each in tensors]
    (folder / "trace.json").write_text(json.dumps(index))
    return Made("trace.json")
