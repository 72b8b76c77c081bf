"""Lists a race file's candidates in race.json, and makes their inputs once, so that all get the same."""

import inspect
import json
import math
import pickle
from pathlib import Path
from typing import Any

import native_units
import numpy as np
from arguments import Arguments, pickled, read_from_native, write_for_native
from race_file import import_race_file, variants
from results import flatten
from varying import variations_of, varied

from bakeoff.backend import Made, SourceError, Step
from bakeoff.functions import Candidate, Declared, Inputs, NativeFile

Entry = dict[str, Any]
Leaves = list[tuple[str, int]]
"""Each input's type and size."""


def convert(step: Step) -> Made:
    sizes = [int(size) for size in step.options["sizes"].split(",") if size]
    if step.source.suffix == ".py":
        declared = import_race_file(step.source)
        if len(declared.inputs) != 1:
            raise SourceError(f"it needs one @bakeoff.inputs function, and has {len(declared.inputs)}")
        if not declared.candidates:
            raise SourceError("it has no @bakeoff.candidate function")
        has_native = any(isinstance(candidate, NativeFile) for candidate in declared.candidates)
        race = _python_inputs(declared.inputs[0], sizes, step.folder, has_native)
    elif step.source.suffix in (".cpp", ".cc", ".cxx"):
        declared = Declared(step.source.parent, candidates=[NativeFile(step.source, "")])
        race = _native_inputs(step.source, sizes, step.folder)
    else:
        raise SourceError("a race file ends in .py or .cpp; models go to `bakeoff run`")
    race |= {"file": str(step.source), "candidates": _candidates(declared, step.folder)}
    (step.folder / "race.json").write_text(json.dumps(race))
    return Made("race.json")


def _candidates(declared: Declared, folder: Path) -> list[Entry]:
    entries: list[Entry] = []
    for place, candidate in enumerate(declared.candidates):
        if isinstance(candidate, NativeFile):
            entries += _native_candidates(candidate, folder / f"unit-{place}.ii")
            continue
        for key, (own, parameters) in enumerate(variants(declared)):
            if own is candidate:
                entries.append(_python_candidate(candidate, parameters) | {"key": str(key)})
    return entries


def _python_candidate(candidate: Candidate, parameters: dict[str, Any]) -> Entry:
    function = candidate.function
    return {
        "name": candidate.name,
        "parameters": {key: getattr(value, "__name__", str(value)) for key, value in parameters.items()},
        "mutates": candidate.mutates,
        "device": candidate.device,
        "tears_down": inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function),
    }


def _native_candidates(native: NativeFile, unit: Path) -> list[Entry]:
    """The unit's hash is the cache's key, so it holds every header and a line on compiler and libraries."""
    if not native.file.is_file():
        raise SourceError(f"there is no file {native.file}")
    shared: Entry = {
        "unit": unit.name,
        "flags": native.flags,
        "parameters": {"flags": native.flags} if native.flags else {},
    }
    try:
        native_units.run_compiler(native.flags, "-E", native.file, "-o", unit)
        with unit.open("a") as stream:
            stream.write(f"// {native_units.describe_tools(native.flags)}\n")
    except (ImportError, SourceError) as error:
        is_missing = (
            isinstance(error, ImportError) or "No such file" in str(error) or "file not found" in str(error)
        )
        shared |= {"fault": str(error), "is_missing": is_missing}
    return [
        shared | {"name": name, "key": name, "mutates": mutates}
        for name, mutates in native_units.candidates_in(native.file)
    ]


def _choose_sizes(name: str, own: list[int], given: list[int], takes_size: bool) -> list[int]:
    if takes_size and not (given or own):
        raise SourceError(f"{name} takes a size; list the sizes beside it, or give --size")
    if not takes_size and (given or own):
        raise SourceError(f"there are sizes, and {name} takes none")
    return sorted(set(given or own)) or [0]


def _least_precise(leaves: Leaves) -> Any:
    floats = [np.finfo(dtype) for dtype, size in leaves if dtype.startswith("float") and size > 1]
    return max(floats, key=lambda kind: kind.eps, default=np.finfo(np.float64))


def _rounding(leaves: Leaves) -> float:
    """A sum's rounding grows with the root of its length."""
    longest = max((size for _, size in leaves), default=1)
    return min(0.05, 16 * float(_least_precise(leaves).eps) * math.sqrt(longest))


def _python_inputs(inputs: Inputs, given: list[int], folder: Path, has_native: bool) -> Entry:
    name, parameters = inputs.function.__name__, inspect.signature(inputs.function).parameters
    first = next(iter(parameters.values()), None)
    takes_size = first is not None and (first.default is first.empty or bool(given or inputs.sizes))
    workloads, leaves = [], []
    for index, size in enumerate(_choose_sizes(f"{name}()", inputs.sizes, given, takes_size)):
        arguments = inputs.function(*[size] * takes_size)
        if not isinstance(arguments, tuple):
            raise SourceError(
                f"{name}() must return a tuple, as in `return (x,)`, and returns a {type(arguments).__name__}"
            )
        try:
            stored = pickled(arguments)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise SourceError(f"the inputs cannot be copied to another process: {error}") from error
        (folder / f"{index}.pickle").write_bytes(stored)
        if has_native:
            write_for_native(arguments, folder / f"{index}.bin")
        variations = _variations(stored, folder / str(index) if has_native else None) if inputs.vary else []
        own = _leaves(arguments)
        leaves += own
        work = {key: float(value(size) if callable(value) else value) for key, value in inputs.work.items()}
        if not all(0 <= amount < 1e18 for amount in work.values()):
            raise SourceError("flops and bytes must be numbers from 0")
        workloads.append({"size": size, "rounding": _rounding(own), "variations": variations, **work})
    return {
        "inputs": f"{name}()",
        "dimension": first.name if first and takes_size else "",
        "workloads": workloads,
        "dtype": _least_precise(leaves).dtype.name,
    }


def _leaves(arguments: Arguments) -> Leaves:
    try:
        return [(leaf.dtype.name, leaf.size) for leaf in flatten(arguments)]
    except (TypeError, RecursionError):
        print("the inputs' types are not known")
        return []


def _variations(stored: bytes, native_stem: Path | None) -> list[Entry]:
    """A Python worker makes each by itself. C++ reads it from a file."""
    variations = variations_of(stored)
    for number, (kind, step) in enumerate(variations if native_stem else []):
        write_for_native(varied(stored, kind, step), Path(f"{native_stem}.{number}.bin"))
    return [{"kind": kind, "step": step} for kind, step in variations]


def _native_inputs(file: Path, given: list[int], folder: Path) -> Entry:
    name, own = native_units.inputs_in(file)
    sizes = _choose_sizes(f"{name}()", own, given, bool(own))
    files = {size: folder / f"{index}.bin" for index, size in enumerate(sizes)}
    native_units.write_inputs(file, files, folder)
    workloads = []
    for size, path in files.items():
        arguments = read_from_native(path)
        variations = _variations(pickled(arguments), path.with_suffix(""))
        workloads.append({"size": size, "rounding": _rounding(_leaves(arguments)), "variations": variations})
    return {
        "inputs": f"{name}()",
        "dimension": "size" * bool(own),
        "workloads": workloads,
        "dtype": _least_precise(_leaves(arguments)).dtype.name,
    }
