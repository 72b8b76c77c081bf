"""Finds out how onnx2tf laid out a model's inputs and outputs, which it does not report.

Shapes usually tell. Where two axes are equally long, the layout is the one that reproduces the source's
answers to one probe. The agreement check then tests that choice on other inputs.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ports import Port, tensors_of

MAX_TRIALS = 64


def find_ports(file: Path, probe: dict[int, Any], answers: Sequence[Any]) -> tuple[list[Port], list[Port]]:
    """`probe` has an array for each input, by its place among the source's."""
    interpreter = Interpreter(str(file))
    inputs, outputs = tensors_of(interpreter)
    try:
        interpreter.allocate_tensors()
    except RuntimeError as error:
        raise NotImplementedError(f"LiteRT cannot run what onnx2tf made: {error}") from None
    choices = [
        _ways(
            Port(int(tensor["index"]), np.dtype(tensor["dtype"]).name, place),
            array.shape,
            tensor["shape"].tolist(),
        )
        for place, array in probe.items()
        if (tensor := inputs.get(f"in{place}")) is not None
    ]
    trials = []
    for ports in itertools.islice(itertools.product(*choices), MAX_TRIALS):
        for port in ports:
            interpreter.set_tensor(port.tensor, port.carry(probe[port.place]))
        interpreter.invoke()
        fits = [
            _best_fit(interpreter, int(outputs[f"out{index}"]["index"]), answer)
            for index, answer in enumerate(answers)
        ]
        trials.append((sum(error for error, _ in fits), list(ports), [port for _, port in fits]))
    return min(trials, key=lambda trial: trial[0])[1:]


def _best_fit(interpreter: Any, tensor: int, answer: Any) -> tuple[float, Port]:
    array = interpreter.get_tensor(tensor)
    if array.size != answer.size:  # Its shape depends on the data, or it is wrong, as the check will say.
        return 0, Port(tensor, answer.dtype.name)
    ways = _ways(Port(tensor, answer.dtype.name), array.shape, answer.shape)
    errors = [
        float(np.nansum(np.abs(port.carry(array).astype(float) - answer.astype(float)))) for port in ways
    ]
    return min(zip(errors, ways, strict=True), key=lambda fit: fit[0])


def _ways(port: Port, start: Sequence[int], end: Sequence[int]) -> list[Port]:
    """Each different way to turn an array of one shape into the other, the plainest first."""
    ways: dict[tuple[int, ...], Port] = {}
    for axes in itertools.permutations(range(len(start))):
        long_axes = tuple(axis for axis in axes if start[axis] != 1)
        if [start[axis] for axis in long_axes] == [size for size in end if size != 1]:
            moves = list(long_axes) != sorted(long_axes)
            fits = [start[axis] for axis in axes] == list(end) if moves else list(start) == list(end)
            ways.setdefault(
                long_axes,
                replace(port, axes=list(axes) if moves else None, shape=None if fits else list(end)),
            )
    return list(ways.values()) or [replace(port, shape=list(end))]
