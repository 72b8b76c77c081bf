"""How a model's inputs and outputs map to an ncnn network's blobs. It is kept beside the .param file."""

import json
import os
import re
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

NO_BATCH_AXIS = 233  # ncnn's own value for it.


@dataclass(frozen=True)
class Blob:
    name: str
    batch_axis: int = 0
    place: int = 0
    """Of an input, among the source's."""


def save(param: Path, inputs: list[Blob], outputs: list[Blob]) -> None:
    sides = [[asdict(blob) for blob in side] for side in (inputs, outputs)]
    param.with_name("blobs.json").write_text(json.dumps(sides))


def load(param: Path) -> tuple[list[Blob], list[Blob]]:
    inputs, outputs = (
        [Blob(**blob) for blob in side] for side in json.loads(param.with_name("blobs.json").read_bytes())
    )
    return inputs, outputs


def batch_axes(script: str) -> dict[str, int]:
    """By blob. pnnx records them only in its example script, which is read here and never run."""
    found = re.findall(r'ex\.input\("(\w+)".*batch_index=(\d+)', script)
    found += re.findall(r"(\w+)\.numpy\(batch_index=(\d+)\)", script)
    return {name: int(axis) for name, axis in found}


def load_layers(net: Any, param: Path) -> str:
    """Returns why it failed, if it did. ncnn says that on stderr alone."""
    log = os.dup(2)
    with tempfile.TemporaryFile() as said:
        os.dup2(said.fileno(), 2)
        try:
            status = net.load_param(str(param))
        finally:
            os.dup2(log, 2)
            os.close(log)
        said.seek(0)
        return (
            f"ncnn cannot load the network: {said.read().decode(errors='replace').strip()}" if status else ""
        )


def layers_in(param: Path) -> list[list[str]]:
    """The words of each: type, name, the counts of its inputs and outputs, their names, then its settings."""
    return [
        line.split()
        for line in param.read_text(encoding="utf-8-sig", errors="replace").splitlines()[2:]
        if line.strip()
    ]
