"""One Python function of a race file."""

import asyncio
import contextlib
import functools
import hashlib
import inspect
import io
import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import devices
import numpy as np
from race_file import import_race_file, variants
from results import flatten

from bakeoff.backend import Load
from bakeoff.sources import cuda


def _digest(arguments: tuple[Any, ...]) -> bytes:
    stream, digest = io.BytesIO(), hashlib.sha1(usedforsecurity=False)
    pickle.Pickler(stream, 5, buffer_callback=lambda buffer: digest.update(buffer.raw())).dump(arguments)
    digest.update(stream.getbuffer())
    return digest.digest()


def _awaited(run: Callable[[Any], object], function: Callable[..., Any], *arguments: Any) -> object:
    return run(function(*arguments))


def _waited_for(call: Callable[[], object], wait: Callable[[Any], None]) -> object:
    wait(result := call())
    return result


class Adapter:
    def __init__(self, load: Load) -> None:
        declared = import_race_file(Path(json.loads(load.artifact.read_bytes())["file"]))
        self._candidate, self._parameters = variants(declared)[int(load.options["function"])]
        self._file = Path(load.options["inputs"] + ".pickle")
        self._stack = contextlib.ExitStack()
        self._has_changed_inputs = False
        self._wait: Callable[[Any], None] | None = None
        self._facts: dict[str, str] = cuda.gpu().facts if load.device == "cuda" else {}
        self._device = None
        if self._candidate.upload is not None:
            self._device = devices.OnDevice(self._candidate, self._fresh_arguments())
            self._facts = self._device.facts
        self._set_up()

    def _fresh_arguments(self) -> tuple[Any, ...]:
        with self._file.open("rb") as stream:
            arguments: tuple[Any, ...] = pickle.load(stream)
        return arguments

    def _set_up(self) -> None:
        self._arguments = self._fresh_arguments()
        self._digest = _digest(self._arguments)
        function = self._candidate.function
        if inspect.isgeneratorfunction(function):
            context = contextlib.contextmanager(function)(*self._arguments, **self._parameters)
            self._timed = self._stack.enter_context(context)
        elif inspect.isasyncgenfunction(function):
            opened = contextlib.asynccontextmanager(function)(*self._arguments, **self._parameters)
            self._timed = self._loop.run_until_complete(opened.__aenter__())
            self._stack.callback(lambda: self._loop.run_until_complete(opened.__aexit__(None, None, None)))
        else:
            self._timed = functools.partial(function, **self._parameters) if self._parameters else function
        if not callable(self._timed):
            self._stack.pop_all()
            raise TypeError(
                "a candidate that yields must yield a function; to time a generator, return its list"
            )

    @functools.cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.new_event_loop()

    def close(self) -> None:
        self._stack.close()

    def describe(self) -> dict[str, object]:
        if self._has_changed_inputs:
            return {"violation": "it changes its inputs; if it should, say @bakeoff.candidate(mutates=True)"}
        if self._wait and not self._facts:
            return {"notes": "uses a device, and was waited for; declare it with device= and upload="}
        return dict(self._facts)

    def place(self, placement: str) -> None:
        assert self._device
        self._device.placement = placement

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._candidate.mutates:
            self._arguments = self._fresh_arguments()
        function, wait = self._timed, self._wait
        if inspect.iscoroutinefunction(function):
            function = functools.partial(_awaited, self._loop.run_until_complete, function)
        if self._device:
            return self._device.bind(function, self._arguments)
        call = functools.partial(function, *self._arguments) if self._arguments else function
        return functools.partial(_waited_for, call, wait) if wait else call

    def _on_host(self, result: object) -> object:
        """The first calls show whether one that uploads by itself uses a device. They are not timed."""
        is_likely = devices.may_hold_device_arrays()
        if is_likely and not self._device:
            self._wait = self._wait or devices.waiter_for(result)
        if self._facts and not (self._device or self._wait):
            raise ImportError('it is declared with device="cuda", and ran on the CPU alone')
        if self._wait:
            self._wait(result)
        return devices.to_host(result) if is_likely else result

    def outputs(self, result: object) -> list[Any]:
        result = self._on_host(result)
        if result is None and self._candidate.mutates:
            result = self._arguments[0] if len(self._arguments) == 1 else self._arguments
        outputs = [np.array(array) for array in flatten(result)]
        if not self._candidate.mutates and self._are_inputs_changed():
            # Its answers are still judged on the true inputs.
            self._has_changed_inputs = True
            self.close()
            self._set_up()
        return outputs

    def _are_inputs_changed(self) -> bool:
        if _digest(self._arguments) == self._digest:
            return False
        try:  # An object may pickle differently once it has cached something.
            now, before = flatten(self._arguments), flatten(self._fresh_arguments())
        except TypeError:
            return True
        return [(array.shape, array.tobytes()) for array in now] != [
            (array.shape, array.tobytes()) for array in before
        ]
