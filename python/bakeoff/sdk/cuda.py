"""The few calls of NVIDIA's driver that every CUDA backend and race needs, whichever library it uses.

All of those work in the first device's primary context, so one call here waits for any of them.
"""

import ctypes
import functools
import math
import os
import uuid
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np


@functools.cache
def _driver() -> Any:
    try:
        from cuda.bindings import driver
    except ImportError:
        raise ImportError("a CUDA device needs cuda-bindings; run: pip install cuda-bindings") from None
    return driver


def _call(name: str, *arguments: object) -> Any:
    """Returns what the function gives besides its status."""
    status, *results = getattr(_driver(), name)(*arguments)
    if status:
        raise RuntimeError(f"{name}: {(_driver().cuGetErrorString(status)[1] or b'unknown error').decode()}")
    return results[0] if results else None


def _is_loaded(flags: int) -> bool:
    try:
        ctypes.CDLL("libcuda.so.1", flags | os.RTLD_NOW)
    except OSError:
        return False
    return True


@dataclass(frozen=True)
class DeviceMemory:
    address: int


class Gpu:
    def __init__(self) -> None:
        if not _is_loaded(0):
            raise ImportError("there is no NVIDIA driver: libcuda.so.1 cannot be loaded")
        try:
            _call("cuInit", 0)
            self._device = _call("cuDeviceGet", 0)
        except RuntimeError as error:
            raise ImportError(f"NVIDIA's driver finds no usable GPU: {error}") from None
        self.facts = {
            "device": "cuda",
            "hardware": _call("cuDeviceGetName", 256, self._device).partition(b"\0")[0].decode(),
            "uuid": nvml_uuid(_call("cuDeviceGetUuid", self._device).bytes.hex()),
        }
        keys = _driver().CUdevice_attribute
        self.capability = (
            _call("cuDeviceGetAttribute", keys.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, self._device),
            _call("cuDeviceGetAttribute", keys.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, self._device),
        )

    def enter(self) -> None:
        """Makes the primary context this thread's, which the methods below need."""
        _call("cuCtxSetCurrent", self._context)

    @functools.cached_property
    def _context(self) -> Any:
        return _call("cuDevicePrimaryCtxRetain", self._device)

    def synchronize(self) -> None:
        _call("cuCtxSynchronize")

    def new_stream(self) -> int:
        return int(_call("cuStreamCreate", _driver().CUstream_flags.CU_STREAM_NON_BLOCKING))

    def await_stream(self, stream: int) -> None:
        _call("cuStreamSynchronize", stream)

    def allocate(self, size: int) -> DeviceMemory:
        """The memory lives as long as the object that is returned."""
        memory = DeviceMemory(int(_call("cuMemAlloc", max(size, 1))))
        weakref.finalize(memory, _driver().cuMemFree, memory.address)
        return memory

    def pinned(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """Returns an array in page-locked memory, which the device can read and write by itself."""
        count = math.prod(shape)
        size = max(count * np.dtype(dtype).itemsize, 1)
        address = int(_call("cuMemHostAlloc", size, 0))
        memory = (ctypes.c_byte * size).from_address(address)
        weakref.finalize(memory, _driver().cuMemFreeHost, address)
        return np.frombuffer(memoryview(memory), dtype, count).reshape(shape)

    def upload(self, array: Any, address: int, stream: int = 0) -> None:
        """Like the next, it may return before the copy is done."""
        _call("cuMemcpyHtoDAsync", address, array.ctypes.data, array.nbytes, stream)

    def download(self, address: int, array: Any, stream: int = 0) -> None:
        _call("cuMemcpyDtoHAsync", array.ctypes.data, address, array.nbytes, stream)


@functools.cache
def gpu() -> Gpu:
    """Raises ImportError with the cause if there is none."""
    return Gpu()


def gpu_for(precision: str) -> Gpu:
    """The same, entered, with TF32 off in all of NVIDIA's libraries unless it is the precision."""
    if precision != "tf32":
        os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    found = gpu()
    if precision == "tf32" and os.environ.get("NVIDIA_TF32_OVERRIDE") == "0":
        raise NotImplementedError("NVIDIA_TF32_OVERRIDE=0 turns TF32 off")
    if precision in ("tf32", "bf16") and found.capability < (8, 0):
        raise NotImplementedError(f"{found.facts['hardware']} has no {precision}, which came with Ampere")
    found.enter()
    return found


def is_in_use() -> bool:
    """Whether something in this thread has begun to use a GPU. It starts nothing."""
    if not _is_loaded(os.RTLD_NOLOAD):
        return False
    status, context = _driver().cuCtxGetCurrent()
    return not status and int(context) != 0


def nvml_uuid(digits: str) -> str:
    return f"GPU-{uuid.UUID(digits)}"


class PinnedArrays:
    """Keeps them from one binding to the next, since locking pages takes milliseconds."""

    def __init__(self) -> None:
        self._arrays: dict[object, Any] = {}

    def get(self, key: object, shape: tuple[int, ...], dtype: Any) -> Any:
        kept = self._arrays.get(key)
        if kept is None or (kept.shape, kept.dtype) != (shape, dtype):
            kept = self._arrays[key] = gpu().pinned(shape, dtype)
        return kept

    def copy(self, key: object, array: Any) -> Any:
        pinned = self.get(key, array.shape, array.dtype)
        pinned[...] = array
        return pinned
