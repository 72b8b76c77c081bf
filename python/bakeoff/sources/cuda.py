"""The few calls of NVIDIA's driver that every CUDA backend and race needs, whichever library it uses.

All of those work in the first device's primary context, so one call here waits for any of them.
"""

import contextlib
import ctypes
import functools
import math
import os
import uuid
import weakref
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

import numpy as np

_LIBRARY = "libcuda.so.1"
_CAPABILITY_ATTRIBUTES = (75, 76)
_NON_BLOCKING = 1


class Gpu:
    def __init__(self) -> None:
        try:
            self._driver = ctypes.CDLL(_LIBRARY)
            self._call("cuInit", 0)
            self._device = self._get(c_int(), "cuDeviceGet", 0)
        except OSError as error:
            raise ImportError(f"there is no NVIDIA driver: {error}") from None
        except RuntimeError as error:
            raise ImportError(f"NVIDIA's driver finds no usable GPU: {error}") from None
        name, identity = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        self._call("cuDeviceGetName", name, len(name), self._device)
        self._call("cuDeviceGetUuid_v2", identity, self._device)
        self.facts = {
            "device": "cuda",
            "hardware": name.value.decode(),
            "uuid": nvml_uuid(identity.raw.hex()),
        }
        self.capability = tuple(
            self._get(c_int(), "cuDeviceGetAttribute", key, self._device).value
            for key in _CAPABILITY_ATTRIBUTES
        )

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._driver, name)(*arguments):
            text = c_char_p()
            self._driver.cuGetErrorString(status, byref(text))
            raise RuntimeError(f"{name}: {(text.value or b'unknown error').decode()}")

    def _get(self, result: Any, name: str, *arguments: object) -> Any:
        self._call(name, byref(result), *arguments)
        return result

    def enter(self) -> None:
        """Makes the primary context this thread's, which the methods below need."""
        self._call("cuCtxSetCurrent", self._get(c_void_p(), "cuDevicePrimaryCtxRetain", self._device))

    def synchronize(self) -> None:
        self._call("cuCtxSynchronize")

    def new_stream(self) -> int:
        return int(self._get(c_void_p(), "cuStreamCreate", _NON_BLOCKING).value)

    def await_stream(self, stream: int) -> None:
        self._call("cuStreamSynchronize", c_void_p(stream))

    def allocate(self, size: int) -> c_uint64:
        """The memory lives as long as the address that is returned."""
        address: c_uint64 = self._get(c_uint64(), "cuMemAlloc_v2", c_size_t(max(size, 1)))
        weakref.finalize(address, self._driver.cuMemFree_v2, c_uint64(address.value))
        return address

    def pinned(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """An array in page-locked memory, which the device can read and write by itself."""
        count = math.prod(shape)
        size = max(count * np.dtype(dtype).itemsize, 1)
        address = self._get(c_void_p(), "cuMemHostAlloc", c_size_t(size), 0)
        memory = (ctypes.c_byte * size).from_address(address.value)
        weakref.finalize(memory, self._driver.cuMemFreeHost, address)
        return np.frombuffer(memoryview(memory), dtype, count).reshape(shape)

    def upload(self, array: Any, address: int, stream: int = 0) -> None:
        """Like the next, it may return before the copy is done."""
        self._call(
            "cuMemcpyHtoDAsync_v2",
            c_uint64(address),
            c_void_p(array.ctypes.data),
            c_size_t(array.nbytes),
            c_void_p(stream),
        )

    def download(self, address: int, array: Any, stream: int = 0) -> None:
        self._call(
            "cuMemcpyDtoHAsync_v2",
            c_void_p(array.ctypes.data),
            c_uint64(address),
            c_size_t(array.nbytes),
            c_void_p(stream),
        )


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
    context = c_void_p()
    with contextlib.suppress(OSError):
        ctypes.CDLL(_LIBRARY, os.RTLD_NOLOAD | os.RTLD_NOW).cuCtxGetCurrent(byref(context))
    return context.value is not None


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
