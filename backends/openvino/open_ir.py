"""Describes a model in OpenVINO's IR format: an .xml file, with its weights in a .bin file beside it."""

import collections
import shutil
from typing import Any

import openvino

from bakeoff.backend import Made, Step
from bakeoff.sources import description

_NARROW = {
    "u4": "int4",
    "i4": "int4",
    "nf4": "int4",
    "u8": "int8",
    "i8": "int8",
    "bf16": "bf16",
    "f16": "fp16",
}


def convert(step: Step) -> Made:
    copy = shutil.copyfile(step.source, step.folder / "model.xml")
    if b'type="Const"' in copy.read_bytes():
        description.copy_weights(step.source.with_suffix(".bin"), copy.with_suffix(".bin"))
    model = openvino.Core().read_model(step.source)

    # Tensors are paired by name, and models converted from PyTorch often have none.
    sides = {"input": model.inputs, "output": model.outputs}
    unnamed = [
        (f"{side}_{index}", port)
        for side, ports in sides.items()
        for index, port in enumerate(ports)
        if not port.get_names()
    ]
    for name, port in unnamed:
        port.get_tensor().set_names({name})
    if unnamed:
        openvino.serialize(model, copy)

    operators = collections.Counter(node.get_type_name() for node in model.get_ops())
    description.write(
        step.folder,
        [_tensor(port) for port in model.inputs],
        [_tensor(port) for port in model.outputs],
        quantised="FakeQuantize" in operators,
        weights=_narrow_weights(model),
        class_names=_class_names(model),
        operators={
            name: count
            for name, count in operators.items()
            if name not in ("Constant", "Parameter", "Result")
        },
    )
    return Made(copy.name)


def _narrow_weights(model: Any) -> str:
    """Compressed weights are constants that a Convert widens."""
    stored = {
        weights.get_element_type().get_type_name()
        for node in model.get_ops()
        if node.get_type_name() == "Convert"
        and (weights := node.input_value(0)).get_node().get_type_name() == "Constant"
        and len(weights.get_shape()) > 1
    }
    return next((name for kind, name in _NARROW.items() if kind in stored), "")


def _class_names(model: Any) -> list[str]:
    path = ["model_info", "labels"]
    return list(model.get_rt_info(path).astype(str).split()) if model.has_rt_info(path) else []


def _tensor(port: Any) -> description.Tensor:
    shape, element = port.get_partial_shape(), port.get_element_type()
    sizes = (
        [size.get_length() if size.is_static else None for size in shape] if shape.rank.is_static else None
    )
    dtype = "bfloat16" if element == openvino.Type.bf16 else element.to_dtype().name
    return description.tensor(port.get_any_name(), dtype, sizes)
