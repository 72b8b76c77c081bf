"""Runs pnnx, and checks what it leaves: it exits with 0 also when ncnn lacks an operator."""

import importlib.metadata
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import blobs

from bakeoff.backend import InputSpec, Made
from bakeoff.sdk.tools import run_tool

_TYPES = {"float32": "f32", "int32": "i32", "int64": "i64"}


def convert_with_pnnx(
    model: Path, inputs: Sequence[tuple[int, InputSpec]], output_count: int, folder: Path
) -> Made:
    """`model` is in a temporary folder. `inputs` are its own, each with its place among the source's."""
    if others := [spec for _, spec in inputs if spec.dtype not in _TYPES]:
        raise NotImplementedError(f'ncnn takes no {others[0].dtype} input, such as "{others[0].name}"')
    shapes = ",".join(f"[{','.join(map(str, spec.shape))}]{_TYPES[spec.dtype]}" for _, spec in inputs)
    # Importing the package would load PyTorch.
    program = Path(str(importlib.metadata.distribution("pnnx").locate_file("pnnx/pnnx")))
    run_tool([program, model.name, f"inputshape={shapes}", "fp16=0"], model.parent, unsupported="unsupported")

    made = model.with_suffix(".ncnn.param")
    if not made.exists():
        raise RuntimeError("pnnx wrote no ncnn model")
    layers = blobs.layers_in(made)
    # What it could not lower keeps a name such as "torch.topk" or "aten::mul".
    if lacking := sorted({layer[0] for layer in layers if re.search(r"[.:]", layer[0])}):
        raise NotImplementedError(f"pnnx has no ncnn layer for {', '.join(lacking)}")
    param = shutil.copyfile(made, folder / "model.param")
    shutil.copyfile(made.with_suffix(".bin"), param.with_suffix(".bin"))

    axes = blobs.batch_axes(model.with_name(f"{model.stem}_ncnn.py").read_text())
    taken = {layer[4] for layer in layers if layer[0] == "Input"}
    blobs.save(
        param,
        [
            blobs.Blob(name, axes.get(name, blobs.NO_BATCH_AXIS), place)
            for index, (place, _) in enumerate(inputs)
            if (name := f"in{index}") in taken
        ],
        [
            blobs.Blob(f"out{index}", axes.get(f"out{index}", blobs.NO_BATCH_AXIS))
            for index in range(output_count)
        ],
    )
    return Made(param.name)
