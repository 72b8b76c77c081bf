"""Saves a model for fp16 or bf16, which OpenVINO takes as a hint, and sees what comes of the hint."""

import openvino
from compiling import compile_model, operators_of, read_model

from bakeoff.backend import Made, Step
from bakeoff.sources.operators import census


def convert(step: Step) -> Made:
    precision, file = step.options["precision"], step.folder / "model.xml"
    # Its files hold weights in fp16 or fp32, and never in bf16.
    openvino.save_model(
        read_model(step.source, step.inputs, stays_open=True), file, compress_to_fp16=precision == "fp16"
    )
    if step.options["device"] != "cpu":  # Those follow the hint, which the adapter reads back.
        return Made(file.name)
    model = read_model(file, step.inputs)
    has_weights = precision == "fp16" and any(
        node.get_type_name() == "Constant" and node.get_element_type() == openvino.Type.f16
        for node in model.get_ops()
    )
    return Made(
        file.name,
        facts=census(operators_of(compile_model(model, precision)), precision, has_weights=has_weights),
    )
