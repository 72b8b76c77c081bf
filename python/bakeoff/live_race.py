"""`bakeoff.race`: functions from a script or a notebook travel to the workers by value."""

import dataclasses
import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from types import FunctionType
from typing import Any, Unpack

from bakeoff import functions
from bakeoff._calling import path_argument, record_of
from bakeoff._settings import RaceSettings
from bakeoff._staging import Staging
from bakeoff.errors import InputError
from bakeoff.functions import Amount, Candidate, Inputs, NativeFile
from bakeoff.record import Record

_LOADER = "import bakeoff.live_race\n\nbakeoff.live_race.declare(__file__)\n"


def race(
    candidates: Sequence[Any] | Mapping[str, Any] | str | os.PathLike[str],
    args: tuple[Any, ...] | Callable[..., tuple[Any, ...]] = (),
    *,
    sizes: Iterable[int] = (),
    flops: Amount = 0,
    bytes: Amount = 0,
    vary: bool = True,
    **settings: Unpack[RaceSettings],
) -> Record:
    """Races functions, the first being the reference; or the race file at a path.

    `candidates` is a list, or a dict by name. It may hold what `bakeoff.candidate` and `bakeoff.cpp` return.
    `args` is the tuple of arguments, or a function that makes it for each of `sizes`.
    """
    with Staging() as staging:
        if isinstance(candidates, str | os.PathLike):
            if args or flops or bytes or not vary:
                raise InputError("a race file declares its own args, flops, bytes and vary")
            file = path_argument(candidates)
        elif not isinstance(args, tuple) and not callable(args):
            raise InputError(f"args is a tuple of arguments, such as (x,), not a {type(args).__name__}")
        else:

            def data() -> Any:
                return args

            named = (
                candidates.items() if isinstance(candidates, Mapping) else [("", each) for each in candidates]
            )
            inputs = Inputs(args if callable(args) else data, [], {"flops": flops, "bytes": bytes}, vary)
            file = _stage(staging.file("functions.py"), inputs, [_entered(*pair) for pair in named])
        return record_of("race", [file], {"size": ",".join(map(str, sizes)) or None, **settings}, staging)


def _entered(name: str, function: Any) -> Candidate | NativeFile:
    if isinstance(function, NativeFile):
        return function
    if not callable(function):
        raise InputError(f"a candidate is a function, not a {type(function).__name__}")
    marked = [each for each in functions.declared.candidates if getattr(each, "function", None) is function]
    own = marked[-1] if marked else Candidate(function, functions.name_of(function))
    assert isinstance(own, Candidate)
    return dataclasses.replace(own, name=name or own.name)


def _stage(script: Path, inputs: Inputs, candidates: list[Candidate | NativeFile]) -> str:
    try:
        import cloudpickle
    except ImportError as error:
        raise InputError("racing live functions needs cloudpickle; run: pip install cloudpickle") from error
    try:
        with script.with_suffix(".pickle").open("wb") as stream:
            pickle.dump(sys.path, stream)
            cloudpickle.dump((inputs, candidates), stream)
    except (TypeError, AttributeError, pickle.PicklingError) as error:
        raise InputError(
            f"the functions or their inputs cannot be copied to another process: {error}"
        ) from error
    script.write_text(_LOADER)
    return str(script)


def declare(script: str) -> None:
    """In a worker: declares what `race` staged."""
    with Path(script).with_suffix(".pickle").open("rb") as stream:
        callers = pickle.load(stream)
        sys.path = callers + [entry for entry in sys.path if entry not in callers]
        inputs, candidates = pickle.load(stream)
    functions.declared.inputs.append(inputs)
    functions.declared.candidates += candidates
    # Pickle looks a script's own classes and functions up by name, for inputs and for process pools.
    main = vars(sys.modules["__main__"])
    for value in gc.get_objects():
        if issubclass(type(value), type | FunctionType) and getattr(value, "__module__", "") == "__main__":
            main[value.__name__] = value
