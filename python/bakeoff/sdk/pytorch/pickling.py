"""Saves live PyTorch objects so that another process can load them without the user's code."""

import io
import itertools
import site
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

import cloudpickle
import torch

from bakeoff.backend import SourceError


def _users_modules() -> Iterator[ModuleType]:
    """The pure-Python modules that no installer put in place."""
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    installed = tuple(str(Path(folder)) + "/" for folder in folders)
    files = {name: vars(module).get("__file__") or "" for name, module in list(sys.modules.items()) if module}
    # A package with compiled parts, such as a framework built from source, cannot travel by value.
    compiled = {name.partition(".")[0] for name, file in files.items() if file.endswith(".so")}
    for name, file in files.items():
        top = name.partition(".")[0]
        mine = top.startswith("bakeoff") and name != "bakeoff_source"
        is_users = file.endswith(".py") and not file.startswith(installed) and "-packages/" not in file
        if is_users and not mine and top not in compiled and sys.modules[name].__name__ == name:
            yield sys.modules[name]


@contextmanager
def _by_value() -> Iterator[None]:
    added = [m for m in _users_modules() if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle drops a function's file name, without which TorchScript cannot find its source."""

    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, CodeType) or not Path(value.co_filename).is_file():
            return super().reducer_override(value)
        make, parts = self.dispatch_table[CodeType](value)
        return make, tuple(value.co_filename if part == "<dynamic-code>" else part for part in parts)


@contextmanager
def refusing_code() -> Iterator[None]:
    """Stops any unpickler that reaches for a class or a function. PyTorch's weights-only loader does not."""
    refused: list[str] | None = []

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if refused is not None and event == "pickle.find_class":
            refused.append(".".join(arguments))
            raise PermissionError(refused[-1])

    sys.addaudithook(audit)
    try:
        yield
    finally:
        names, refused = refused, None
        if names:
            raise SourceError(f"it holds a pickle that calls {names[0]}; give --trust-pickle if you trust it")


class _ScriptInTransit:
    """A TorchScript module refuses to be pickled, so it travels in its own format."""

    def __init__(self, module: torch.nn.Module) -> None:
        self._saved = io.BytesIO()
        torch.jit.save(module, self._saved)

    def __reduce__(self) -> tuple[object, ...]:
        return torch.jit.load, (io.BytesIO(self._saved.getvalue()), "cpu")


def portable(module: torch.nn.Module) -> object:
    """Something that `save` takes, and that loads as `module`."""
    return _ScriptInTransit(module) if isinstance(module, torch.jit.ScriptModule) else module


def save(value: object, path: Path) -> None:
    """Stores the user's classes and functions with the weights, so a change to either changes the file."""
    try:
        with _by_value():
            torch.save(value, path, pickle_module=SimpleNamespace(__name__="cloudpickle", Pickler=_Pickler))
    except (TypeError, AttributeError, cloudpickle.pickle.PicklingError) as error:
        raise SourceError(f"the module cannot be copied to another process: {error}") from error


def save_repeatably(value: object, path: Path) -> None:
    """Like `save`, but equal values give equal bytes. Only for a process that does nothing else.

    cloudpickle tags each class with a random number, which would make every snapshot a cache miss.
    """
    numbers = itertools.count(1)
    with mock.patch("uuid.uuid4", lambda: uuid.UUID(int=next(numbers))):
        save(value, path)
