"""Reads and compiles a model as a candidate runs it, and reads the graph that OpenVINO executes."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import openvino

from bakeoff.backend import InputSpec
from bakeoff.sources.operators import Operator, role_of

_HINTS = {"fp16": "f16", "bf16": "bf16"}
PRECISIONS = {"f32": "fp32", "f16": "fp16", "bf16": "bf16", "i8": "int8", "u8": "int8"}


@contextlib.contextmanager
def naming_missing_operators() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "No conversion rule found" not in str(error):
            raise
        raise NotImplementedError(str(error).rpartition("Summary:")[2].strip()) from error


def read_model(file: Path, inputs: Sequence[InputSpec], *, stays_open: bool = False) -> Any:
    with naming_missing_operators():
        model = openvino.Core().read_model(file)
    if model.is_dynamic():
        shapes = {spec.name: spec.open_shape if stays_open else spec.shape for spec in inputs if spec.shape}
        model.reshape(
            feed_for(
                model,
                {name: [-1 if size is None else size for size in shape] for name, shape in shapes.items()},
            )
        )
    return model


def feed_for(model: Any, call: dict[str, Any]) -> dict[str, Any]:
    """An exporter may have dropped an input that the model does not use."""
    names = {name for port in model.inputs for name in port.get_names()}
    return {name: value for name, value in call.items() if name in names}


def require_device(device: str) -> str:
    """Returns its name."""
    core = openvino.Core()
    if not any(name.partition(".")[0] == device.upper() for name in core.available_devices):
        raise ImportError(f"OpenVINO finds no {device.upper()}, only: {', '.join(core.available_devices)}")
    return str(core.get_property(device.upper(), "FULL_DEVICE_NAME"))


def compile_model(
    model: Any, precision: str, threads: int = 1, *, profiled: bool = False, device: str = "cpu"
) -> Any:
    # Left alone, OpenVINO computes in bf16 or fp16 on CPUs that have them.
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": _HINTS.get(precision, "f32"),
        "INFERENCE_NUM_THREADS": threads,
        "PERF_COUNT": profiled,
    }
    if device != "cpu":
        del settings["INFERENCE_NUM_THREADS"]
    return openvino.Core().compile_model(model, device.upper(), settings)


def operators_of(compiled: Any) -> list[Operator]:
    operators = []
    for node in compiled.get_runtime_model().get_ordered_ops():
        op = node.get_rt_info()["layerType"].astype(str)
        if op in ("Input", "Output", "Const"):
            continue
        types = {port.get_element_type() for port in (*node.inputs()[:1], *node.outputs())}
        # A reorder also changes types, and a fused run of element-wise operators may be what quantises.
        changes_width = len({kind.bitwidth for kind in types if kind.get_type_name() in PRECISIONS}) > 1
        role = "convert" if changes_width and op in ("Reorder", "Subgraph") else role_of(op)
        # Its "runtimePrecision" is that of the weights, also where they are widened before use.
        precision = (
            PRECISIONS.get(node.get_input_element_type(0).get_type_name(), "") if node.inputs() else ""
        )
        if op in ("If", "Loop", "TensorIterator"):  # Their first input is a condition or a count.
            precision = ""
        operators.append(Operator(node.get_friendly_name(), op, precision, role))
    return operators
