"""Writes live objects to temporary files for the driver."""

import fcntl
import itertools
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from bakeoff.errors import InputError

_LOADER = """import pathlib
import torch


def build():
    return torch.load(pathlib.Path(__file__).with_suffix(".pickle"), map_location="cpu", weights_only=False)
"""


def _scratch_root() -> Path:
    """The folder in which the driver removes what a killed run left; see src/base/os/scratch.hpp."""
    if chosen := os.environ.get("BAKEOFF_CACHE"):
        return Path(chosen).absolute() / "scratch"
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (base if base.is_absolute() else Path.home() / ".cache") / "bakeoff" / "scratch"


def _as_array(value: Any) -> Any:
    import numpy as np

    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if "bfloat16" in str(value.dtype) else value
    array = np.asarray(value)
    return np.array(array.tolist()) if array.dtype == object else array


class Staging:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._lock: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._lock is not None:
            shutil.rmtree(self._folder, ignore_errors=True)
            os.close(self._lock)

    @cached_property
    def _folder(self) -> Path:
        root = _scratch_root()
        root.mkdir(parents=True, exist_ok=True)
        root_lock = os.open(root, os.O_RDONLY)
        try:
            fcntl.flock(root_lock, fcntl.LOCK_EX)
            folder = Path(tempfile.mkdtemp(prefix="run-", dir=root))
            self._lock = os.open(folder, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        finally:
            os.close(root_lock)
        return folder

    def file(self, name: str) -> Path:
        return self._folder / name

    def hide_paths(self, value: Any) -> Any:
        """The folder is gone before anyone reads a record or an error, so files in it go by their names."""
        if self._lock is None:
            return value
        if isinstance(value, dict):
            return {key: self.hide_paths(part) for key, part in value.items()}
        if isinstance(value, list) and value and not isinstance(value[0], int | float):
            return [self.hide_paths(part) for part in value]
        return value.replace(f"{self._folder}/", "") if isinstance(value, str) else value

    def module(self, module: Any, example_inputs: Any) -> str:
        from bakeoff.backend import SourceError
        from bakeoff.sdk.pytorch import pickling

        script = self._folder / f"{type(module).__name__}.py"
        try:
            pickling.save((pickling.portable(module), example_inputs), script.with_suffix(".pickle"))
        except SourceError as error:
            raise InputError(str(error)) from error
        script.write_text(_LOADER)
        return str(script)

    def array(self, value: Any) -> Path:
        import numpy as np

        path = self._folder / f"array_{next(self._numbers)}.npy"
        np.save(path, _as_array(value), allow_pickle=False)
        return path

    def samples(self, value: Any) -> Path:
        import numpy as np

        if not isinstance(value, Mapping):
            return self.array(value)
        path = self._folder / f"samples-{next(self._numbers)}.npz"
        np.savez(path, **{name: _as_array(array) for name, array in value.items()})
        return path

    def call(self, tensors: Sequence[Any]) -> Path:
        """One call's inputs by position, laid out as a test_data_set folder."""
        folder = self._folder / "example_inputs"
        folder.mkdir()
        for index, tensor in enumerate(tensors):
            self.array(tensor).rename(folder / f"input_{index}.npy")
        return folder
