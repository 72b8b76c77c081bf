"""Describes the entry function of an MLIR file or a compiled module."""

import re
import shutil
from pathlib import Path

from entry_point import choose

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description

_TENSOR = re.compile(r"!torch\.v?tensor<\[([\d?,]*)\],(\w+)>|tensor<((?:[\d?]+x)*)(\w+)>")
_KINDS = {"f": "float", "bf": "bfloat", "i": "int", "si": "int", "ui": "uint"}


def convert(step: Step) -> Made:
    copy = shutil.copyfile(step.source, step.folder / f"model{step.source.suffix.lower()}")
    read = _read_compiled if copy.suffix == ".vmfb" else _read_text
    inputs, outputs = read(copy, step.options["function"])
    description.write(
        step.folder,
        [_tensor(f"input_{index}", text) for index, text in enumerate(inputs)],
        [_tensor(f"output_{index}", text) for index, text in enumerate(outputs)],
        from_example="" in inputs,
    )
    return Made(copy.name)


def _read_text(file: Path, wanted: str) -> tuple[list[str], list[str]]:
    from iree.compiler import ir

    try:
        module = ir.Module.parse(file.read_bytes(), ir.Context())
    except ir.MLIRError as error:
        raise SourceError(f"it is not MLIR that IREE reads: {error}") from error
    types = {}
    for operation in module.body.operations:
        attributes = operation.attributes
        if "function_type" in attributes and not (
            "sym_visibility" in attributes and "private" in str(attributes["sym_visibility"])
        ):
            types[ir.StringAttr(attributes["sym_name"]).value] = ir.TypeAttr(
                attributes["function_type"]
            ).value
    function = types[choose(types, wanted, SourceError)]
    return [str(kind) for kind in function.inputs], [str(kind) for kind in function.results]


def _read_compiled(file: Path, wanted: str) -> tuple[list[str], list[str]]:
    """An empty type is an undescribed tensor, as in modules that came from PyTorch or ONNX."""
    from iree import runtime

    try:
        module = runtime.VmModule.mmap(runtime.VmInstance(), str(file))
    except (ValueError, RuntimeError) as error:
        raise SourceError(f"it is not a module that this IREE reads: {error}") from error
    function = module.lookup_function(choose(module.function_names, wanted, SourceError))
    # The calling convention has a letter for each argument and each result, as in "main(0rr_r)".
    convention = re.search(r"\(0(\w*)_(\w*)\)", repr(function))
    if not convention or (convention[1] + convention[2]).strip("rv"):
        raise SourceError(f"{function.name} takes or gives more than tensors")
    declared = function.reflection.get("iree.abi.declaration", "").partition("->")
    inputs, outputs = ([found[0] for found in _TENSOR.finditer(side)] for side in (declared[0], declared[2]))
    counts = convention[1].count("r"), convention[2].count("r")
    return (
        (inputs, outputs) if (len(inputs), len(outputs)) == counts else ([""] * counts[0], [""] * counts[1])
    )


def _tensor(name: str, text: str) -> description.Tensor:
    if not text:
        return description.tensor(name, "float32", None)
    found = _TENSOR.fullmatch(text)
    if not found:
        raise SourceError(f"its {name} is of type {text}; only tensors of known rank can be passed")
    sizes = [None if size == "?" else int(size) for size in re.findall(r"\d+|\?", found[1] or found[3] or "")]
    element = found[2] or found[4]
    kind = element.rstrip("0123456789")
    return description.tensor(
        name, "bool" if element == "i1" else _KINDS.get(kind, kind) + element[len(kind) :], sizes
    )
