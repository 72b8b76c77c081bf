"""Writes and reads the description.json of an import step; docs/adding-a-backend.md has the format."""

import json
import shutil
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from bakeoff.backend import SourceError

Tensor = dict[str, Any]

# How frameworks' names start for operators that only move values. Paddle ends each output with a scale by 1.
_MOVERS = (
    "identity",
    "reshape",
    "squeeze",
    "unsqueeze",
    "expand",
    "transpose",
    "flatten",
    "concat",
    "combine",
    "scale",
)


def tensor(name: str, dtype: str, shape: Iterable[int | str | None] | None, **more: object) -> Tensor:
    """None or a negative number is an open dimension without a name. A shape of None has an unknown rank."""
    if shape is None:
        return {"name": name, "dtype": dtype, **more}
    sizes = [
        size if isinstance(size, str) else "" if size is None or size < 0 else int(size) for size in shape
    ]
    return {
        "name": name,
        "dtype": dtype,
        "shape": ["batch", *sizes[1:]] if sizes[:1] == [""] else sizes,
        **more,
    }


def write(folder: Path, inputs: Sequence[Tensor], outputs: Sequence[Tensor], **more: object) -> None:
    """Whatever is in the folder by now counts as the model's size."""
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    description = {"inputs": inputs, "outputs": outputs, "file_bytes": size, **more}
    (folder / "description.json").write_text(json.dumps(description))


def names_beside(file: Path, side: str) -> list[str]:
    """Of the "inputs" or the "outputs", for a file that an import step made."""
    return [entry["name"] for entry in json.loads(file.with_name("description.json").read_bytes())[side]]


def copy_weights(file: Path, copy: Path) -> None:
    if not file.is_file():
        raise SourceError(f"its weights file {file} is missing")
    with file.open("rb") as opened:
        if opened.read(24) == b"version https://git-lfs.":
            raise SourceError(f"its weights file {file} is a Git LFS pointer; run: git lfs pull")
    shutil.copyfile(file, copy)


def is_sigmoid(output: Hashable, makers: Mapping[Any, tuple[str, Sequence[Hashable]]]) -> bool:
    """Whether some of its values come straight from one. `makers` has each tensor's operator and inputs."""
    waiting, seen = [output], {output}
    while waiting:
        operator, inputs = makers.get(waiting.pop(), ("", ()))
        if operator.lower() == "sigmoid":
            return True
        if operator.lower().startswith(_MOVERS):
            waiting += set(inputs) - seen
            seen.update(inputs)
    return False
