"""The Python half of a `--decode FILE.py` in the hosted worker. The C++ half holds the clock."""

from pathlib import Path
from typing import Any

import numpy as np

from bakeoff.backend import DTYPE_NAMES, import_backend_file
from bakeoff.bundle.script_boxes import script_boxes

# This is the layout of Box in src/inputs/image/boxes.hpp.
_BOX = np.dtype([("corners", np.float32, 4), ("score", np.float32), ("number", np.int32)])

Output = tuple[int, list[int], memoryview, float, float]


def _array(output: Output) -> Any:
    """It is a copy, so the script may write to it and keep it."""
    code, shape, memory, scale, zero_point = output
    array = np.frombuffer(memory, DTYPE_NAMES[code]).reshape(shape)
    return array.copy() if (scale, zero_point) == (1, 0) else (array.astype(np.float32) - zero_point) * scale


class DecodeBridge:
    def __init__(self, script: str) -> None:
        self._script = import_backend_file(Path(script), "bakeoff_decoder")
        if not hasattr(self._script, "decode"):
            raise TypeError(f"{script} must define decode(outputs)")

    def decode(self, outputs: list[Output], min_score: float) -> bytes:
        rows = script_boxes(self._script.decode([_array(output) for output in outputs]), min_score)
        boxes = np.empty(len(rows), _BOX)
        boxes["corners"], boxes["score"], boxes["number"] = rows[:, :4], rows[:, 4], rows[:, 5]
        return boxes.tobytes()
