"""Describes a model in ONNX Runtime's own format."""

import collections
import shutil
from typing import Any

import onnxruntime
from onnxruntime.tools.ort_format_model.ort_model_processor import fbs

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description

_DTYPES = {"float": "float32", "double": "float64"}


def convert(step: Step) -> Made:
    copy = shutil.copyfile(step.source, step.folder / "model.ort")
    with copy.open("rb") as file:
        if file.read(8)[4:] != b"ORTM":
            raise SourceError("it is not in the ORT format")
    session = onnxruntime.InferenceSession(str(copy), providers=["CPUExecutionProvider"])
    operators = _operators(copy.read_bytes())
    description.write(
        step.folder,
        [_tensor(entry) for entry in session.get_inputs()],
        [_tensor(entry) for entry in session.get_outputs()],
        quantised=any(
            name.startswith(("QuantizeLinear", "DynamicQuantize", "QLinear")) for name in operators
        ),
        weights="int4" if "MatMulNBits" in operators else "int8" if "DequantizeLinear" in operators else "",
        operators=operators,
    )
    return Made(copy.name)


def _operators(file: bytes) -> collections.Counter[str]:
    graph = fbs.InferenceSession.InferenceSession.GetRootAsInferenceSession(file, 0).Model().Graph()
    return collections.Counter(graph.Nodes(index).OpType().decode() for index in range(graph.NodesLength()))


def _tensor(entry: Any) -> description.Tensor:
    dtype = (
        entry.type.removeprefix("tensor(").removesuffix(")")
        if entry.type.startswith("tensor(")
        else entry.type
    )
    return description.tensor(entry.name, _DTYPES.get(dtype, dtype), entry.shape)
