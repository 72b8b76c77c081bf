"""One Python function of a race file."""

import asyncio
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
from arguments import Arguments, pickled
from race_file import import_race_file, variants
from results import flatten, lazy_kind, read_through
from varying import variations_of, varied

from bakeoff.backend import Load
from bakeoff.sdk import cuda


def _digest(arguments: Arguments) -> bytes:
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
        self._generator: Any = None
        self._is_probed = bool(load.inputs)
        self._number = -1
        self._lazy: type | None = None
        # The last two, since a probe goes back and forth between a known variation and a fresh one.
        self._kept_variation = functools.lru_cache(2)(self._variation)
        self._has_changed_inputs = False
        self._wait: Callable[[Any], None] | None = None
        self._facts: dict[str, str] = cuda.gpu().facts if load.device == "cuda" else {}
        self._device = None
        if self._candidate.upload is not None:
            self._device = devices.OnDevice(self._candidate, self._fresh_arguments())
            self._facts = self._device.facts
        self._set_up(self._fresh_arguments())
        self._digest = _digest(self._arguments)

    def _fresh_arguments(self) -> Arguments:
        with self._file.open("rb") as stream:
            arguments: Arguments = pickle.load(stream)
        return arguments

    @functools.cached_property
    def _stored(self) -> tuple[bytes, list[tuple[str, int]]]:
        stored = self._file.read_bytes()
        return stored, variations_of(stored)

    def _variation(self, number: int) -> tuple[Arguments, bytes]:
        stored, variations = self._stored
        kind, step = variations[number]
        # The original is the very object that the set-up saw.
        arguments = self._set_up_with if kind == "original" else varied(stored, kind, step)
        return arguments, pickled(arguments) if self._candidate.mutates else b""

    def _advance(self) -> Any:
        if inspect.isasyncgen(self._generator):
            return self._loop.run_until_complete(anext(self._generator, None))
        return next(self._generator, None)

    def _set_up(self, arguments: Arguments) -> None:
        self._arguments = self._set_up_with = arguments
        function = self._candidate.function
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            self._generator = function(*arguments, **self._parameters)
            self._timed = self._advance()
        else:
            self._timed = functools.partial(function, **self._parameters) if self._parameters else function
        if not callable(self._timed):
            self._generator = None
            raise TypeError(
                "a candidate that yields must yield a function; to time a generator, return its list"
            )

    @functools.cached_property
    def _loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.new_event_loop()

    def close(self) -> None:
        if self._generator:
            self._advance()
        self._generator = None

    def describe(self) -> dict[str, object]:
        if self._has_changed_inputs:
            return {"violation": "it changes its inputs; if it should, say @bakeoff.candidate(mutates=True)"}
        if self._wait and not self._facts:
            return {"notes": "uses a device, and was waited for; declare it with device= and upload="}
        if self._lazy:
            note = f"returns a {self._lazy.__name__}, whose values are read inside the clock"
            return {**self._facts, "notes": note}
        return dict(self._facts)

    def place(self, placement: str) -> None:
        assert self._device
        self._device.placement = placement

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        """Only a probe has an input: the number of a variation, and whether to set up anew for it."""
        if not self._is_probed:
            if self._candidate.mutates:
                self._arguments = self._fresh_arguments()
            return self._bound()
        number, sets_up = inputs[0].tolist()
        if number != self._number and hasattr(self._candidate.function, "cache_clear"):
            self._candidate.function.cache_clear()  # It would hit wherever the inputs could not be varied.
        self._number = number
        arguments, stored = self._kept_variation(number)
        self._arguments = pickle.loads(stored) if stored else arguments
        for argument in self._arguments:
            # So that the first call finds a large array in the CPU's caches, as the next one does.
            if (
                isinstance(argument, np.ndarray)
                and argument.nbytes > 1 << 16
                and argument.dtype.kind in "biufc"
            ):
                np.count_nonzero(argument)
        if not sets_up:
            return self._bound()
        self.close()
        function = self._candidate.function
        is_plain = not (self._device or self._wait or self._lazy or inspect.iscoroutinefunction(self._timed))

        def set_up_and_call() -> object:
            self._generator = function(*self._arguments, **self._parameters)
            self._timed = self._advance()
            return self._timed(*self._arguments) if is_plain else self._bound()()

        return set_up_and_call

    def _bound(self) -> Callable[[], object]:
        function, wait = self._timed, self._wait
        if inspect.iscoroutinefunction(function):
            function = functools.partial(_awaited, self._loop.run_until_complete, function)
        if self._device:
            return self._device.bind(function, self._arguments)
        call = functools.partial(function, *self._arguments) if self._arguments else function
        if wait:
            return functools.partial(_waited_for, call, wait)
        return (lambda: read_through(call())) if self._lazy else call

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
        self._lazy = self._lazy or lazy_kind(result)
        if not (self._candidate.mutates or self._is_probed) and self._are_inputs_changed():
            # Its answers are still judged on the true inputs.
            self._has_changed_inputs = True
            self.close()
            self._set_up(self._fresh_arguments())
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
