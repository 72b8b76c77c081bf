"""Describes a Paddle inference model: a .json or .pdmodel program, with its weights in a .pdiparams file."""

import collections
import json
import shutil
from pathlib import Path
from typing import Any

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description

# Paddle's numbers for element types.
_DTYPES = {
    0: "bool", 1: "int16", 2: "int32", 3: "int64", 4: "float16", 5: "float32", 6: "float64",
    20: "uint8", 21: "int8",
}  # fmt: skip

Contents = tuple[list[description.Tensor], list[bool], list[str]]
"""A program's inputs, whether each output is a sigmoid's, and its operators."""


def convert(step: Step) -> Made:
    program = _find_program(step.source)
    copy = step.folder / f"model{program.suffix.lower()}"
    inputs, sigmoids, operators = (_copy_json if copy.suffix == ".json" else _copy_protobuf)(program, copy)
    description.copy_weights(program.with_suffix(".pdiparams"), copy.with_suffix(".pdiparams"))
    outputs = [
        description.tensor(f"output_{index}", "float32", None, sigmoid=it)
        for index, it in enumerate(sigmoids)
    ]
    description.write(step.folder, inputs, outputs, operators=collections.Counter(operators))
    return Made(copy.name)


def _find_program(source: Path) -> Path:
    if source.is_dir():
        source, *others = sorted(source.glob("*.pdiparams"))
        if others:
            raise SourceError(f"it holds several models; name one, such as {source.name}")
    if source.suffix.lower() != ".pdiparams":
        return source
    for suffix in (".json", ".pdmodel"):
        if source.with_suffix(suffix).is_file():
            return source.with_suffix(suffix)
    raise SourceError(f"its program {source.with_suffix('.json')} is missing")


def _copy_json(program: Path, copy: Path) -> Contents:
    try:
        content = json.loads(program.read_bytes())
        operators = content["program"]["regions"][0]["blocks"][0]["ops"]
    except (ValueError, LookupError, TypeError) as error:
        raise SourceError("it is not a Paddle program, or is cut off") from error

    def settings(operator: Any) -> dict[str, Any]:
        return {attribute["N"]: attribute["AT"] for attribute in operator["A"]}

    feeds = [settings(operator) for operator in operators if operator["#"] == "1.data"]
    shutil.copyfile(program, copy)
    makers = {
        result["%"]: (operator["#"].partition(".")[2], [value["%"] for value in operator["I"]])
        for operator in operators
        if "I" in operator  # Weights are written in a shorter form.
        for result in operator["O"]
    }
    fetched = {
        settings(operator)["col"]["D"]: operator["I"][0]["%"]
        for operator in operators
        if operator["#"] == "1.fetch"
    }
    return (
        [description.tensor(feed["name"]["D"], feed["dtype"]["D"], feed["shape"]["D"]) for feed in feeds],
        [description.is_sigmoid(fetched[column], makers) for column in sorted(fetched)],
        [operator["#"].partition(".")[2] for operator in operators if "." in operator["#"]],
    )


def _copy_protobuf(program: Path, copy: Path) -> Contents:
    from paddle.base.proto import framework_pb2

    try:
        block = framework_pb2.ProgramDesc.FromString(program.read_bytes()).blocks[0]
    except Exception as error:
        raise SourceError("it is not a Paddle program, or is cut off") from error
    shutil.copyfile(program, copy)
    tensors = {variable.name: variable.type.dense_tensor.tensor for variable in block.vars}

    def in_order(kind: str) -> list[Any]:
        found = [operator for operator in block.ops if operator.type == kind]
        return sorted(
            found, key=lambda operator: next(entry.i for entry in operator.attrs if entry.name == "col")
        )

    def names(slots: Any) -> list[str]:
        return [name for slot in slots for name in slot.arguments]

    feeds = [names(operator.outputs)[0] for operator in in_order("feed")]
    makers = {
        name: (operator.type, names(operator.inputs))
        for operator in block.ops
        for name in names(operator.outputs)
    }
    return (
        [
            description.tensor(name, _DTYPES.get(tensors[name].data_type, "unknown"), tensors[name].dims)
            for name in feeds
        ],
        [description.is_sigmoid(names(operator.inputs)[0], makers) for operator in in_order("fetch")],
        [operator.type for operator in block.ops],
    )
