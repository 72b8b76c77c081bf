"""Imports a race file. A module that it lacks costs only the candidates that use it."""

import builtins
import functools
import importlib.util
import itertools
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from bakeoff import functions
from bakeoff.backend import import_file
from bakeoff.functions import Candidate, Declared


class _Absent:
    """Stands for a missing module and all that comes from it. Once the file is imported, using it fails."""

    is_importing = True

    def __init__(self, module: str, name: str = "") -> None:
        vars(self).update(_module=module, __name__=name or module, __all__=[])

    def _derived(self, name: str = "") -> "_Absent":
        if not _Absent.is_importing:
            raise ImportError(f"it needs the module {self._module}, which is not installed")
        return _Absent(self._module, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._derived()

    def __call__(self, *arguments: Any, **_: Any) -> Any:
        """As a decorator, it keeps the function's name."""
        return self._derived(getattr(arguments[0], "__name__", "") if arguments else "")

    def __getitem__(self, _: object) -> Any:
        return self._derived()

    def __mro_entries__(self, _: object) -> tuple[type, ...]:
        return (type("Absent", (), {"__init__": lambda *_, **__: self()}),)

    __iter__ = None


def _execute(file: Path, name: str, absent: set[str]) -> None:
    def import_or_stand_in(module: str, *arguments: Any, **options: Any) -> Any:
        try:
            found = builtins.__import__(module, *arguments, **options)
        except ModuleNotFoundError as error:
            if error.name not in absent or not _Absent.is_importing:
                raise
            return _Absent(error.name)
        # A namespace package is there as soon as any of its parts is, as with `from cuda import core`.
        wanted = arguments[2] if len(arguments) > 2 and arguments[2] else ()
        if hasattr(found, "__path__") and getattr(found, "__file__", None) is None:
            parts = {
                name: getattr(found, name, _Absent(f"{module}.{name}")) for name in wanted if name != "*"
            }
            return SimpleNamespace(**parts) if parts else found
        return found

    lenient = {"__builtins__": vars(builtins) | {"__import__": import_or_stand_in}}
    import_file(file, name, **(lenient if absent else {}))


@functools.cache
def import_race_file(file: Path) -> Declared:
    """As a module of its own name, so that a process pool can find its functions."""
    is_free = (
        file.stem.isidentifier() and file.stem not in sys.modules and not importlib.util.find_spec(file.stem)
    )
    name = file.stem if is_free else "bakeoff_race_file"
    # As when Python runs the file: what lies beside it hides what is installed.
    sys.path = [str(file.parent), *(entry for entry in sys.path if entry != str(Path(__file__).parent))]
    for own in (path.stem for path in Path(__file__).parent.glob("*.py")):
        sys.modules.pop(own, None)
    absent: set[str] = set()
    while True:
        functions.declared = Declared(file.parent)
        try:
            _execute(file, name, absent)
        except ModuleNotFoundError as error:
            if error.name is None or error.name in absent:
                raise
            absent.add(error.name)
        except ImportError as error:
            if error.name is None or error.path is not None or f"{error.name}.*" in absent:
                raise
            absent.add(f"{error.name}.*")
        else:
            _Absent.is_importing = False
            return functions.declared


def variants(declared: Declared) -> list[tuple[Candidate, dict[str, Any]]]:
    """Each Python candidate with each combination of its parameters."""
    return [
        (candidate, dict(zip(candidate.parameters, values, strict=True)))
        for candidate in declared.candidates
        if isinstance(candidate, Candidate)
        for values in itertools.product(*candidate.parameters.values())
    ]
