"""Builds a PyTorch source once, in eval mode, and writes its snapshot and description."""

import collections
import contextlib
import inspect
import json
import random
import shutil
import sys
import traceback
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from batch_axes import find_batch_axes
from torch.utils import _pytree as pytree

from bakeoff.backend import Made, SourceError, Step, import_file
from bakeoff.sdk.pytorch import pickling
from bakeoff.sdk.pytorch.snapshot import (
    ARGUMENTS,
    MODULE,
    PROGRAM,
    SCRIPT,
    Arguments,
    Snapshot,
    flatten_result,
    tensors_in,
)
from bakeoff.sdk.pytorch.watch import SigmoidWatch, watch_tables

CONTRACT = "it needs `def build()` returning `(module, example_inputs_tuple)`"


LOADER = "a .py file whose build() loads it and returns (module, example_inputs_tuple)"


def convert(step: Step) -> Made:
    # Weights that the script leaves random are then the same in every run, so conversions can be reused.
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    name, example = _build(step) if step.source.suffix.lower() == ".py" else _copy(step)
    if example is not None:
        example = pytree.tree_map_only(torch.Tensor, lambda tensor: tensor.detach().cpu().clone(), example)
        pickling.save_repeatably(example, step.folder / ARGUMENTS)
    snapshot = Snapshot(step.folder / name)
    description = _describe(snapshot, step.folder) | _inventory(snapshot)
    (step.folder / "description.json").write_text(json.dumps(description))
    return Made(name)


def _build(step: Step) -> tuple[str, Arguments]:
    sys.path.insert(0, str(step.source.parent))
    sys.argv = [str(step.source)]
    sys.dont_write_bytecode = True  # The modules that it imports must pickle the same way next time.
    try:
        script = import_file(step.source, "bakeoff_source")
        if not callable(getattr(script, "build", None)):
            raise SourceError(CONTRACT)
        built = script.build()
    except SourceError:
        raise
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(step.source)
        ]
        where = f"line {lines[-1]}: " if lines else ""
        raise SourceError(f"{where}{type(error).__name__}: {error}") from error
    if not (isinstance(built, tuple | list) and len(built) == 2 and isinstance(built[0], torch.nn.Module)):
        raise SourceError(f"build() returned a {type(built).__name__}; {CONTRACT}")

    module, inputs = built
    module.cpu()
    try:
        module.eval()
    except NotImplementedError:
        print("an exported program keeps the mode that it was exported in")
    inputs = pytree.tree_map_only(np.ndarray, torch.from_numpy, inputs)
    example = (
        ((), inputs)
        if isinstance(inputs, dict)
        else (tuple(inputs) if isinstance(inputs, tuple | list) else (inputs,), {})
    )
    if isinstance(module, torch.jit.ScriptModule):
        torch.jit.save(module, step.folder / SCRIPT)
        return SCRIPT, example
    # Library classes are saved by name, so their versions must count towards the snapshot's hash.
    libraries = {type(part).__module__.partition(".")[0] for part in module.modules()}
    versions = {name: str(getattr(sys.modules.get(name), "__version__", "")) for name in sorted(libraries)}
    (step.folder / "libraries.json").write_text(json.dumps(versions))
    pickling.save_repeatably(module, step.folder / MODULE)
    return MODULE, example


def _copy(step: Step) -> tuple[str, Arguments | None]:
    trusted = step.options["trust-pickle"] == "yes"
    members = zipfile.ZipFile(step.source).namelist() if zipfile.is_zipfile(step.source) else []
    if any(member.endswith("/constants.pkl") for member in members):
        module = torch.jit.load(step.source, map_location="cpu")
        # Saving again would reorder the archive from run to run, so the file is copied unless it must change.
        if getattr(module, "training", False) or torch.cuda.is_available():
            torch.jit.save(module.eval(), step.folder / SCRIPT)
        else:
            shutil.copyfile(step.source, step.folder / SCRIPT)
        traced = dict(module._c._retrieve_traced_inputs().items()).get("forward")
        return SCRIPT, (tuple(traced), {}) if traced else None
    if any(member.endswith(("/archive_format", "serialized_exported_program.json")) for member in members):
        shutil.copyfile(step.source, step.folder / PROGRAM)
        with contextlib.nullcontext() if trusted else pickling.refusing_code():
            example = torch.export.load(step.folder / PROGRAM).example_inputs
        if example is None:
            raise SourceError("the program was saved without its example inputs")
        return PROGRAM, example
    with step.source.open("rb") as file:
        start = file.read(2)
    if members or start[:1] == b"\x80":
        if not trusted:
            raise SourceError(
                f"it is a pickle, which is code; give --trust-pickle if it holds a whole module, or {LOADER}"
            )
        sys.path.insert(0, str(step.source.parent))
        module = torch.load(step.source, map_location="cpu", weights_only=False)
        if not isinstance(module, torch.nn.Module):
            raise SourceError(f"it holds a {type(module).__name__}, not a module; give {LOADER}")
        pickling.save_repeatably(module.eval(), step.folder / MODULE)
        return MODULE, None
    raise SourceError(
        "the file is cut off or damaged" if start == b"PK" else "it is not a .pt2 or TorchScript file"
    )


def _leaf_names(stem: str, value: object, wanted: type | tuple[type, ...]) -> list[str]:
    """`stem` for a lone tensor; `stem_0` or `stem_key` for those in a container."""
    return [
        "_".join(
            [stem, *(str(getattr(key, "key", getattr(key, "idx", getattr(key, "name", "")))) for key in path)]
        )
        for path, leaf in pytree.tree_flatten_with_path(value)[0]
        if isinstance(leaf, wanted)
    ]


def _parameter_names(snapshot: Snapshot) -> list[str]:
    if snapshot.file.name != SCRIPT:
        parameters = list(inspect.signature(snapshot.module.forward).parameters.values())
        if snapshot.example is None:
            parameters = [p for p in parameters if p.default is p.empty] or parameters[:1]
        return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    arguments = snapshot.module.forward.schema.arguments[1:]
    if snapshot.example is None:
        arguments = [argument for argument in arguments if not argument.has_default_value()]
        for argument in arguments:
            if str(argument.type) != "Tensor":
                raise SourceError(
                    f'"{argument.name}" is a {argument.type}; give an example in a .py file ({CONTRACT})'
                )
    return [argument.name for argument in arguments]


def _shapes(
    snapshot: Snapshot,
    tensors: list[torch.Tensor],
    results: Sequence[torch.Tensor],
    rows: list[int | None],
) -> list[list[int | str]]:
    if snapshot.file.name == PROGRAM:
        program = snapshot.program
        nodes = [
            node
            for node in program.graph.find_nodes(op="placeholder")
            if node.name in program.graph_signature.user_inputs
        ]
        values = tensors_in([node.meta.get("val") for node in nodes])
        return [[size if isinstance(size, int) else str(size) for size in value.shape] for value in values]
    axes = find_batch_axes(snapshot, tensors, results)
    shapes: list[list[int | str]] = [list(tensor.shape) for tensor in tensors]
    # The other axis of a batch of token ids is a sequence, and so is each in that place and of that length.
    length = next(
        (
            tensor.shape[1 - axis]
            for tensor, size, axis in zip(tensors, rows, axes, strict=True)
            if size and tensor.ndim == 2 and axis is not None
        ),
        None,
    )
    for shape, axis in zip(shapes, axes, strict=True):
        if axis is not None:
            shape[axis] = "batch"
            if shape[1 - axis : 2 - axis] == [length]:
                shape[1 - axis] = "seq"
    return shapes


def _inventory(snapshot: Snapshot) -> dict[str, Any]:
    """Operators where there is a graph, else the modules that hold no others."""
    if snapshot.file.name == PROGRAM:
        names = [str(node.target) for node in snapshot.program.graph.nodes if node.op == "call_function"]
    else:
        leaves = [part for part in snapshot.module.modules() if not any(True for _ in part.children())]
        names = [getattr(part, "original_name", type(part).__name__) for part in leaves]
    weights = list(snapshot.module.parameters())
    classes = getattr(getattr(snapshot.module, "config", None), "id2label", None) or {}
    return {
        "quantised": any("PackedParams" in name or name.lower().startswith("quantize") for name in names),
        "class_names": [str(classes[number]) for number in range(len(classes)) if number in classes],
        "operators": collections.Counter(names),
        "parameters": sum(weight.numel() for weight in weights),
        "parameter_bytes": sum(weight.nbytes for weight in weights),
    }


def _dtype(tensor: torch.Tensor) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def _unique(names: list[str]) -> list[str]:
    return [name if name not in names[:index] else f"{name}_{index}" for index, name in enumerate(names)]


def _describe(snapshot: Snapshot, folder: Path) -> dict[str, Any]:
    parameters = _parameter_names(snapshot)
    if snapshot.example is None:
        return {
            "from_example": True,
            "inputs": [{"name": name, "dtype": "float32"} for name in parameters],
            "outputs": [],
        }

    args, kwargs = snapshot.example
    stems = [parameters[index] if index < len(parameters) else f"input_{index}" for index in range(len(args))]
    names = [
        name
        for stem, value in [*zip(stems, args, strict=True), *kwargs.items()]
        for name in _leaf_names(stem, value, torch.Tensor)
    ]
    tensors = tensors_in(snapshot.example)
    copies = [tensor.clone() for tensor in tensors]
    rows = watch_tables(snapshot.module, copies)
    args, kwargs = snapshot.arguments(copies)
    try:
        with torch.no_grad(), SigmoidWatch() as sigmoids:
            result = snapshot.module(*args, **kwargs)
    except Exception as error:
        raise SourceError(
            f"the model fails on its example inputs: {type(error).__name__}: {error}"
        ) from error
    results = flatten_result(result)
    names = _unique(names + _leaf_names("output", result, (torch.Tensor, int, float)))

    inputs: list[dict[str, Any]] = []
    for index, (tensor, shape) in enumerate(
        zip(tensors, _shapes(snapshot, tensors, results, rows), strict=True)
    ):
        example = f"example_{index}.npy"
        np.save(folder / example, (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy())
        inputs.append({"name": names[index], "dtype": _dtype(tensor), "shape": shape, "example": example})
        if rows[index]:
            inputs[index]["table_rows"] = rows[index]
    outputs = [
        {"name": name, "dtype": _dtype(tensor), "sigmoid": tensor in sigmoids.results}
        for name, tensor in zip(names[len(tensors) :], results, strict=True)
    ]
    # An image classifier's number of classes hints at how its photos are preprocessed.
    if [tensor.dim() for tensor in (*tensors, *results)] == [4, 2]:
        outputs[0]["shape"] = ["", results[0].shape[1]]
    return {
        "from_example": snapshot.file.name != PROGRAM,
        "inputs": inputs,
        "outputs": outputs,
        "writes_inputs": any(copy._version > 0 for copy in copies),
    }
