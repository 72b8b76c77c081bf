"""This function reads what the `decode` of a detector's script has returned."""

from typing import Any

import numpy as np


def script_boxes(result: Any, min_score: float) -> Any:
    """Returns a row for each box that scores more, with its corners, its score and its class."""
    if not isinstance(result, tuple | list) or len(result) != 3:
        raise TypeError("decode() must return boxes, scores and classes")
    corners, scores, classes = map(np.asarray, result)
    count = scores.size
    if classes.size != count or corners.size != 4 * count or (count and corners.shape[-1] != 4):
        raise ValueError(
            f"decode() gave boxes of shape {corners.shape}, {count} scores and {classes.size} classes"
        )
    kept = scores.ravel() > min_score
    rows = np.column_stack(
        [corners.reshape(-1, 4)[kept], scores.ravel()[kept], classes.ravel()[kept]]
    ).astype(np.float32)
    if (rows[:, 5] < 0).any() or (rows[:, 5] % 1 != 0).any():
        raise ValueError("decode() gave classes that are not whole numbers from 0")
    return rows
