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

import numpy as np
from race_file import import_race_file, variants
from results import flatten

from bakeoff.backend import Load


def _digest(arguments: tuple[Any, ...]) -> bytes:
    stream, digest = io.BytesIO(), hashlib.sha1(usedforsecurity=False)
    pickle.Pickler(stream, 5, buffer_callback=lambda buffer: digest.update(buffer.raw())).dump(arguments)
    digest.update(stream.getbuffer())
    return digest.digest()


class Adapter:
    def __init__(self, load: Load) -> None:
        declared = import_race_file(Path(json.loads(load.artifact.read_bytes())["file"]))
        self._candidate, self._parameters = variants(declared)[int(load.options["function"])]
        self._file = Path(load.options["inputs"] + ".pickle")
        self._stack = contextlib.ExitStack()
        self._has_changed_inputs = False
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
        return {}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._candidate.mutates:
            self._arguments = self._fresh_arguments()
        call = functools.partial(self._timed, *self._arguments) if self._arguments else self._timed
        if inspect.iscoroutinefunction(self._timed):
            run = self._loop.run_until_complete
            return lambda: run(call())
        return call

    def outputs(self, result: object) -> list[Any]:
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
