"""PhotoLibrary calls the C interface of include/bakeoff/photos.h."""

import ctypes
import math
import os
import platform
import weakref
from pathlib import Path
from typing import Any

import numpy as np

# The types of number, as the interface numbers them.
_CODES = {
    np.dtype(name): code
    for code, name in {
        1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 9: "bool",
        10: "float16", 11: "float64", 12: "uint32", 13: "uint64",
    }.items()
}  # fmt: skip
_TYPES = {code: dtype for dtype, code in _CODES.items()}
_STRING = 8


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_size_t),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.c_void_p),
        ("structure", ctypes.c_char_p),
    )


class _Photo(ctypes.Structure):
    _fields_ = (
        ("path", ctypes.c_char_p),
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
        ("stride", ctypes.c_size_t),
        ("width", ctypes.c_int32),
        ("height", ctypes.c_int32),
    )


class _Answer(ctypes.Structure):
    _fields_ = (
        ("task", ctypes.c_char_p),
        ("values", ctypes.POINTER(ctypes.c_float)),
        ("count", ctypes.c_size_t),
        ("mask", ctypes.c_void_p),
    )


def _view(address: int | None, dtype: Any, count: int) -> Any:
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address) if address else b"", dtype)


def _photo(photo: Any) -> _Photo:
    if not isinstance(photo, np.ndarray):
        return _Photo(os.fsencode(photo))
    if photo.ndim == 1:
        return _Photo(None, photo.ctypes.data, photo.size)
    return _Photo(None, photo.ctypes.data, photo.size, 3 * photo.shape[1], photo.shape[1], photo.shape[0])


def _open_library(folder: Path) -> Any:
    try:
        library = ctypes.CDLL(str(folder / "lib" / platform.machine() / "libbakeoff_photos.so"))
    except OSError as error:
        raise OSError(
            f"the library for photos was built for another machine ({error}); in the bundle's folder, run "
            "`cmake -S photos -B /tmp/photos && cmake --build /tmp/photos --target for_python`"
        ) from None
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    signatures: dict[str, list[Any]] = {
        "error": [ctypes.c_char_p],
        "open": [pointer, ctypes.c_char_p, ctypes.c_int32],
        "close": [None, pointer],
        "prepare": [ctypes.POINTER(_Tensor), pointer, pointer, size],
        "answer": [ctypes.POINTER(_Answer), pointer, pointer, size, size],
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, f"bakeoff_photos_{name}")
        function.restype, function.argtypes = result, arguments
    return library


class PhotoLibrary:
    """The inputs that it prepares view the library's memory, and are valid until it prepares others."""

    def __init__(self, folder: Path, inputs: int, threads: int) -> None:
        self._library, self._inputs = _open_library(folder), inputs
        self._task = self._required(
            self._library.bakeoff_photos_open(os.fsencode(folder / "task.json"), threads)
        )
        self._photos: Any = []
        self._output_kinds: list[Any] = []
        weakref.finalize(self, self._library.bakeoff_photos_close, self._task)

    def _required(self, result: Any) -> Any:
        if not result:
            raise ValueError(os.fsdecode(self._library.bakeoff_photos_error()))
        return result

    def prepare(self, photos: list[Any]) -> list[Any]:
        """Each photo is a path, a dense array of a file's bytes, or one of RGB pixels. Returns the inputs."""
        if len(photos) != len(self._photos):
            self._photos = (_Photo * len(photos))()
            self._arrays: list[Any] = []
        self._photos[:] = list(map(_photo, photos))
        tensors = self._required(self._library.bakeoff_photos_prepare(self._task, self._photos, len(photos)))
        for place in range(len(self._arrays), self._inputs):
            tensor = tensors[place]
            shape = tensor.shape[: tensor.rank]
            self._arrays.append(_view(tensor.data, _TYPES[tensor.dtype], math.prod(shape)).reshape(shape))
        return self._arrays

    def _tensors(self, outputs: list[Any]) -> Any:
        """Describing an array to C is slow, so the description stays until the shapes change."""
        kinds = [(output.dtype, output.shape) for output in outputs]
        if kinds != self._output_kinds:
            self._output_kinds, self._outputs = kinds, (_Tensor * len(outputs))()
            for place, (dtype, shape) in enumerate(kinds):
                sizes = (ctypes.c_int64 * len(shape))(*shape)
                self._outputs[place] = _Tensor(None, _CODES.get(dtype, _STRING), len(shape), sizes)
        for tensor, output in zip(self._outputs, outputs, strict=True):
            is_plain = output.size and output.flags.writeable and tensor.dtype != _STRING
            tensor.data = (
                ctypes.addressof(ctypes.c_char.from_buffer(output)) if is_plain else output.ctypes.data
            )
        return self._outputs

    def answer(self, outputs: list[Any], photo: int) -> Any:
        """Returns a segmenter's mask, or else a list of the answer's values. The outputs must be dense."""
        found = self._library.bakeoff_photos_answer(self._task, self._tensors(outputs), len(outputs), photo)
        answer = self._required(found)[0]
        if not answer.mask:
            return answer.values[: answer.count] if answer.count else []
        height, width = self._photos[photo].height, self._photos[photo].width
        return _view(answer.mask, np.int32, height * width).reshape(height, width).copy()
