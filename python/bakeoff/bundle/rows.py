"""These functions make a call's constant inputs, and read scores or embeddings from its outputs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np


def with_constants(task: dict[str, Any], settings: dict[str, Any], arrays: list[Any]) -> list[Any]:
    """Fills the places that hold None. An open axis gets the size that it has in the sample."""
    sizes = {
        name: size
        for port, array in zip(settings["inputs"], arrays, strict=True)
        if array is not None
        for name, size in zip(port["axes"], array.shape, strict=False)
        if name
    }
    for place, (port, own) in enumerate(zip(settings["inputs"], task["inputs"], strict=True)):
        if arrays[place] is None:
            shape = [sizes.get(name, size) for name, size in zip(port["axes"], port["shape"], strict=True)]
            arrays[place] = np.resize(np.array(own["values"]).astype(own["dtype"]), shape)
    return arrays


def _pooled(task: dict[str, Any], values: Any, mask: list[int] | None) -> list[float]:
    tokens = values.reshape(-1, task["width"])
    if mask is not None and len(mask) == len(tokens):
        first = mask.index(1)
        tokens = tokens[first : first + sum(mask)]
    if task["pooling"] != "mean":
        tokens = tokens[:1] if task["pooling"] == "cls" else tokens[-1:]
    sums: list[float] = np.add.reduce(tokens, 0, np.float32).tolist()
    divisor = math.hypot(*sums) or 1 if task["normalises"] else len(tokens)
    return [value / divisor for value in sums]


def _probabilities(activation: str, scores: list[float]) -> list[float]:
    """A lone score is that of class 1."""
    if activation == "sigmoid":
        scores = [1 / (1 + math.exp(min(-score, 700))) for score in scores]
    elif activation == "softmax":
        largest = max(scores)
        scores = [math.exp(score - largest) for score in scores]
        total = sum(scores)
        scores = [score / total for score in scores]
    return [1 - scores[0], scores[0]] if len(scores) == 1 else scores


def answer_values(
    task: dict[str, Any], outputs: list[Any], masks: Sequence[list[int] | None]
) -> list[list[float]]:
    """Returns each sample's probabilities of the classes, its embedding or its score.

    After a model's call the caches are cold, and calling NumPy then costs more than Python's arithmetic.
    """
    output, steps = outputs[task["output"]].reshape(len(masks), -1), task["quantisations"][task["output"]]
    if steps["scale"] != 1 or steps["zero_point"] != 0:
        output = (output.astype(np.float32) - steps["zero_point"]) * steps["scale"]
    if task["task"] == "embedding":
        rows = [_pooled(task, output[sample], mask) for sample, mask in enumerate(masks)]
    else:
        rows = output.tolist()
    if task["task"] == "classifier":
        rows = [_probabilities(task["activation"], row) for row in rows]
    if not math.isfinite(sum(map(sum, rows))):
        raise ValueError("the model's answer holds a value that is not a finite number")
    return rows
