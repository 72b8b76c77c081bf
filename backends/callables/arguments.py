"""Copies a race's arguments between processes as they were made, and writes them for C++."""

import io
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from results import as_array

from bakeoff.backend import DTYPE_NAMES

Arguments = tuple[Any, ...]
_CODES = {name: code for code, name in DTYPE_NAMES.items()}


def _owner(array: Any) -> Any:
    """The outermost array whose memory is in one piece and holds this one's."""
    owner = None
    while (array := getattr(array, "base", None)) is not None:
        if type(array) is np.ndarray and (array.flags.c_contiguous or array.flags.f_contiguous):
            owner = array
    return owner


class _ViewKeeper(pickle.Pickler):
    """NumPy pickles a view as a dense copy, which loses its strides and what it shares with others."""

    def reducer_override(self, value: Any) -> Any:
        owner = _owner(value) if type(value) is np.ndarray and value.size > 0 else None
        if owner is None or value.dtype.hasobject or owner.dtype.kind not in "biufcV":
            return NotImplemented
        offset = value.ctypes.data - owner.ctypes.data
        return np.ndarray, (value.shape, value.dtype, owner, offset, value.strides)


def pickled(arguments: Arguments) -> bytes:
    stream = io.BytesIO()
    _ViewKeeper(stream, 5).dump(arguments)
    return stream.getvalue()


def write_for_native(arguments: Arguments, file: Path) -> None:
    """include/bakeoff/race.hpp has the format. There is no file if C++ cannot take the arguments."""
    arrays = [as_array(argument) for argument in arguments]
    if any(array is None for array in arrays):
        return
    with file.open("wb") as stream:
        for array in arrays:
            header = (_CODES[array.dtype.name], array.nbytes, array.ndim, *array.shape)
            stream.write(" ".join(map(str, header)).encode() + b"\n" + array.tobytes())


def read_from_native(file: Path) -> Arguments:
    """Text comes as bytes, since C++ writes it as an array of them."""
    arguments = []
    with file.open("rb") as stream:
        while header := [int(word) for word in stream.readline().split()]:
            code, _, _, *shape = header
            array = np.fromfile(stream, DTYPE_NAMES[code], math.prod(shape)).reshape(shape)
            arguments.append(array.tobytes() if array.dtype == np.uint8 and array.ndim == 1 else array[()])
    return tuple(arguments)
