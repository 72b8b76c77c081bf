"""Lowers a .tflite file to int8 or fp16 weights with AI Edge Quantizer. Inputs and outputs stay floats."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import ports
import precision_mark
from ai_edge_litert.interpreter import Interpreter
from ai_edge_quantizer import algorithm_manager, calibrator, qtyping, quantizer, recipe, recipe_manager
from ai_edge_quantizer.utils import qsv_utils

from bakeoff.backend import Made, Step
from bakeoff.sources.operators import PRECISIONS, Operator, census

_Op = qtyping.TFLOperationName


def convert(step: Step) -> Made:
    precision, file = step.options["precision"], step.folder / "model.tflite"
    inputs, outputs = ports.load(step.source)
    before = Interpreter(str(step.source))
    is_ready = step.options["quantised"] == "yes"
    ops = {op["op_name"] for op in before._get_ops_details()}
    method = step.options["quantize"]
    if method == "auto":  # A transformer's normalisations do not survive static int8.
        method = "dynamic" if ops & {"GATHER", "EMBEDDING_LOOKUP"} and "CONV_2D" not in ops else "static"
    file.write_bytes(step.source.read_bytes() if is_ready else _lowered(step, before, inputs, method, ops))

    after = Interpreter(str(file))
    ports.save(
        file,
        _renumbered(inputs, before.get_input_details(), after.get_input_details()),
        _renumbered(outputs, before.get_output_details(), after.get_output_details()),
    )
    types = {tensor["index"]: np.dtype(tensor["dtype"]).name for tensor in after.get_tensor_details()}
    operators = [Operator("", op["op_name"], _precision_of(op, types)) for op in after._get_ops_details()]
    if precision == "fp16" and _follows_mark(step, file):
        operators = [
            replace(each, precision="fp16") if each.precision == "fp32" else each for each in operators
        ]
    facts = census(operators, precision, has_weights="float16" in types.values())
    if precision == "int8" and not is_ready:
        facts |= {"quantisation": method} | ({"calibrated": "yes"} if method == "static" else {})
    return Made(file.name, facts=facts)


def _follows_mark(step: Step, file: Path) -> bool:
    """XNNPACK does not tell whether it computes in fp16, but then the mark changes its answers."""
    marked, (inputs, outputs), call = file.read_bytes(), ports.load(file), next(step.calls())
    precision_mark.remove(unmarked := bytearray(marked))
    answers = []
    for contents in (marked, bytes(unmarked)):
        interpreter = Interpreter(model_content=contents, num_threads=1)
        feed = {port.tensor: port.carry(call[port.place]) for port in inputs}
        for tensor, array in feed.items():
            interpreter.resize_tensor_input(tensor, array.shape)
        interpreter.allocate_tensors()
        for tensor, array in feed.items():
            interpreter.set_tensor(tensor, array)
        interpreter.invoke()
        answers.append([interpreter.get_tensor(port.tensor).tobytes() for port in outputs])
    return answers[0] != answers[1]


def _precision_of(op: dict[str, Any], types: dict[int, str]) -> str:
    """Given int8 weights, a product of floats quantises its other operand as it runs."""
    has_int8_weights = len(op["inputs"]) > 1 and types.get(op["inputs"][1]) == "int8"
    return "int8" if has_int8_weights else PRECISIONS.get(types.get(op["outputs"][0], ""), "")


def _lowered(step: Step, interpreter: Any, inputs: list[ports.Port], method: str, ops: set[str]) -> Any:
    tool, algorithms = quantizer.Quantizer(str(step.source)), algorithm_manager.AlgorithmName
    if step.options["precision"] == "fp16":
        tool.add_weight_only_config(".*", _Op.ALL_SUPPORTED, 16, algorithm_key=algorithms.FLOAT_CASTING)
        return precision_mark.with_fp16(tool.quantize().quantized_model)
    if method == "dynamic":
        tool.load_quantization_recipe(recipe.dynamic_wi8_afp32())
        return tool.quantize().quantized_model
    tool.load_quantization_recipe(recipe.static_wi8_ai8())
    # PADV2 pads a max pool with the lowest float, which would set the range of both.
    for kept in (_Op.INPUT, _Op.OUTPUT, *((_Op.PADV2, _Op.MAX_POOL_2D) if "PADV2" in ops else ())):
        tool.update_quantization_recipe(".*", kept, algorithm_key=algorithms.NO_QUANTIZE)
    # Its default is a moving average of each sample's range, which clips whatever is above the average.
    ranges = calibrator.Calibrator(str(step.source), num_threads=1, qsv_update_func=qsv_utils.min_max_update)
    recipes = recipe_manager.RecipeManager()
    recipes.load_quantization_recipe(tool.get_quantization_recipe())
    ranges.calibrate(_calibration_data(step, interpreter, inputs), recipes)
    return tool.quantize(ranges.get_model_qsvs()).quantized_model


def _calibration_data(step: Step, interpreter: Any, inputs: list[ports.Port]) -> dict[str, Any]:
    signatures = interpreter.get_signature_list()
    if len(signatures) != 1:
        raise NotImplementedError(
            f"its quantiser calibrates by signature, and the file has {len(signatures)}"
        )
    names = {tensor["index"]: name for name, tensor in ports.tensors_of(interpreter)[0].items()}
    feeds = [{names[port.tensor]: port.carry(call[port.place]) for port in inputs} for call in step.calls()]
    return dict.fromkeys(signatures, feeds)


def _renumbered(side: list[ports.Port], before: list[Any], after: list[Any]) -> list[ports.Port]:
    numbers = {old["index"]: int(new["index"]) for old, new in zip(before, after, strict=True)}
    return [replace(port, tensor=numbers[port.tensor]) for port in side]
