"""Moves a function's arrays to its device and back, and waits for it."""

import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bakeoff.functions import Candidate
from bakeoff.sdk import cuda
from bakeoff.sdk.native import require_python_headers

_OPENCL_CPU = 2


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_mapped(item, change) for item in value)
    if type(value) is dict:
        return {key: _mapped(item, change) for key, item in value.items()}
    return change(value)


def _is_opencl(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pyopencl.array"), "Array", ()))


def _queues(value: Any) -> Iterator[Any]:
    if type(value) in (tuple, list, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _queues(item)
    elif _is_opencl(value) and value.queue is not None:
        yield value.queue


def _fetched(value: Any) -> Any:
    """In each library's own way: Numba's, PyTorch's, and that of CuPy and PyOpenCL."""
    if hasattr(value, "copy_to_host"):
        return value.copy_to_host()
    if getattr(value, "is_cuda", False):
        return value.detach().cpu()
    return value.get() if _is_opencl(value) or hasattr(value, "__cuda_array_interface__") else value


def may_hold_device_arrays() -> bool:
    return "pyopencl.array" in sys.modules or cuda.is_in_use()


def to_host(result: Any) -> Any:
    return _mapped(result, _fetched)


def _finish_queues(value: Any) -> None:
    for queue in _queues(value):
        queue.finish()


def waiter_for(result: Any) -> Callable[[Any], None] | None:
    """For a function that has just returned this. None unless it has used a device."""
    if cuda.is_in_use():
        synchronize = cuda.gpu().synchronize
        return lambda _: synchronize()
    return _finish_queues if any(_queues(result)) else None


def _calls_triton(function: Callable[..., Any]) -> bool:
    named = inspect.getclosurevars(function).globals if inspect.isfunction(function) else {}
    return any(type(value).__module__.startswith("triton.") for value in named.values())


class OnDevice:
    """For a candidate that says how its arrays get to its device."""

    def __init__(self, candidate: Candidate, arguments: tuple[Any, ...]) -> None:
        self._candidate = candidate
        self._pinned = cuda.PinnedArrays()
        self.placement = "pageable"
        if candidate.device == "cuda":
            cuda.gpu().enter()
            if _calls_triton(candidate.function):
                require_python_headers("Triton")
            self.facts = cuda.gpu().facts | {"placements": "pinned,resident"}
            self._wait: Callable[[Any], None] = lambda _: cuda.gpu().synchronize()
            return
        try:
            queue = next(_queues(self._uploaded(arguments)), None)
        except getattr(sys.modules.get("pyopencl"), "Error", ()) as error:
            raise ImportError(f"there is no OpenCL device: {error}") from error
        if queue is None:
            raise TypeError("its upload must return a pyopencl.array.Array")
        software = "yes" if queue.device.type & _OPENCL_CPU else "no"
        self.facts = {
            "device": "opencl",
            "hardware": queue.device.name,
            "software": software,
            "placements": "resident",
        }
        self._wait = _finish_queues

    def _uploaded(self, arguments: tuple[Any, ...]) -> list[Any]:
        upload = self._candidate.upload
        assert upload
        return [upload(each) if isinstance(each, np.ndarray) else each for each in arguments]

    def _to_pinned(self, result: Any) -> Any:
        places = iter(range(sys.maxsize))

        def fetch(value: Any) -> Any:
            if getattr(value, "is_cuda", False):  # PyTorch's interface refuses gradients, and lacks bfloat16.
                return value.detach().to("cpu", non_blocking=True)
            layout = getattr(value, "__cuda_array_interface__", None)
            if layout is None or layout.get("strides") is not None:
                return _fetched(value)
            array = self._pinned.get(("out", next(places)), tuple(layout["shape"]), layout["typestr"])
            cuda.gpu().download(layout["data"][0], array)
            return array

        fetched = _mapped(result, fetch)
        self._wait(result)
        return fetched

    def bind(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[[], object]:
        def alone(there: list[Any]) -> Any:
            result = function(*there)
            self._wait((there, result))
            if result is None and self._candidate.mutates:
                return there[0] if len(there) == 1 else tuple(there)
            return result

        if self.placement == "resident":
            self._wait(resident := self._uploaded(arguments))
            return lambda: alone(resident)
        if self.placement == "pageable":
            return lambda: to_host(alone(self._uploaded(arguments)))
        pinned = tuple(
            self._pinned.copy(place, each) if isinstance(each, np.ndarray) else each
            for place, each in enumerate(arguments)
        )
        return lambda: self._to_pinned(alone(self._uploaded(pinned)))
