"""Chooses each activation's range in int8 for the least squared error, in place of its extremes.

The ranges lie beside the model, in the form of ONNX Runtime's calibration cache, where `quantize` finds them.
"""

import collections
from typing import Any

import numpy as np
from float_graph import FloatGraph
from onnxruntime.quantization import calibrate
from quantize import RANGES_FILE, method_for, tail_of

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import save

CALLS = 128
VALUES_A_TENSOR = 1 << 18
# These give nearly the same for any input below their floor.
FLOORS = {"Sigmoid": -8.0, "HardSwish": -3.0, "Gelu": -4.0}


def convert(step: Step) -> Made:
    graph = FloatGraph(step)
    if step.options["backend"] != "onnxruntime":
        raise NotImplementedError("only ONNX Runtime's quantiser can be given ranges")
    if method_for(step, graph.graph) != "static":
        return Made(save(graph.model, step.folder))
    if not hasattr(calibrate, "save_tensors_data"):
        raise ImportError("this ONNX Runtime cannot be given ranges; run: pip install --upgrade onnxruntime")

    random = np.random.default_rng(0)
    drawn_a_call = VALUES_A_TENSOR // min(CALLS, graph.call_count())
    extremes: dict[str, list[float]] = collections.defaultdict(list)
    drawn = collections.defaultdict(list)
    for tensors in graph.trace(filter(None, graph.makers), CALLS):
        places = random.random(drawn_a_call)
        for name, tensor in tensors.items():
            if isinstance(tensor, np.ndarray) and tensor.dtype == np.float32:
                extremes[name] += [tensor.min(initial=0), tensor.max(initial=0)]
                is_small = tensor.size <= drawn_a_call
                drawn[name].append(
                    tensor.ravel() if is_small else tensor.take((places * tensor.size).astype(int))
                )

    # The largest scores are the answer, so what follows the last weights is never clipped.
    whole = graph.exposed | {name for node in tail_of(graph.graph) for name in node.input}
    ranges = {}
    for name, ends in extremes.items():
        low, high = float(np.min(ends)), float(np.max(ends))
        if name not in whole and np.isfinite([low, high]).all() and low < high:
            low = max(low, _floor_of(graph, name))
            low, high = _least_error(np.maximum(np.concatenate(drawn[name]), low), low, high)
        ranges[name] = (np.array(low, np.float32), np.array(high, np.float32))
    calibrate.save_tensors_data(
        calibrate.TensorsData(calibrate.CalibrationMethod.MinMax, ranges), step.folder / RANGES_FILE
    )
    return graph.made("has activation ranges of least error")


def _floor_of(graph: FloatGraph, name: str) -> float:
    """SiLU is a sigmoid whose result is multiplied by its own input."""
    readers = graph.readers[name]
    gates = {node.output[0] for node in readers if node.op_type == "Sigmoid"}
    others = [node for node in readers if node.op_type != "Mul" or gates.isdisjoint(node.input)]
    return min((FLOORS.get(node.op_type, -np.inf) for node in others), default=-np.inf)


def _least_error(values: Any, low: float, high: float) -> tuple[float, float]:
    """Weighs what clipping costs at each end against the rounding of the rest. Zero is always exact."""
    values = values[values != 0].astype(np.float64)
    if values.size == 0:
        return low, high
    counts, edges = np.histogram(values, 1024, (low, high))
    middles = (edges[:-1] + edges[1:]) / 2
    shares = np.geomspace(1 / 32, 1, 64)
    below = np.square(np.maximum(low * shares[:, None] - middles, 0)) @ counts
    above = np.square(np.maximum(middles - high * shares[:, None], 0)) @ counts
    rounding = values.size * np.square((high * shares - low * shares[:, None]) / 255) / 12
    lower, upper = np.unravel_index(np.argmin(below[:, None] + above + rounding), rounding.shape)
    return low * shares[lower], high * shares[upper]
