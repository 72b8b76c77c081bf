"""`bakeoff.run` and `bakeoff.tune`: the command line's main jobs, from a script or a notebook."""

import os
from collections.abc import Mapping
from typing import Any, Unpack

from bakeoff._calling import items_of, path_argument, record_of
from bakeoff._settings import RunSettings, TuneSettings
from bakeoff._staging import Staging
from bakeoff.errors import InputError
from bakeoff.record import Record


def run(
    source: Any,
    example_inputs: Any = None,
    *,
    preprocessing: Mapping[str, Any] | None = None,
    explain: bool = False,
    **settings: Unpack[RunSettings],
) -> Record:
    """Converts, checks and races a model. Keywords are named for the flags of `bakeoff run`.

    `source` is a path, a list of paths, or a live `torch.nn.Module`, which is copied and left as it is.
    `example_inputs` is what a module is called with: a tensor, a tuple of arguments, or a dict of keyword
    arguments. For a path it is the tensors of one call, in the model's order or by name.
    `data` and `calibration` are a path, an array of samples, or a dict of them by input name; `labels` a path
    or an array. `preprocessing` holds flags for photos, such as `{"size": (320, 240), "mean": 0.5}`.
    Times are seconds or text with a unit, and shares are in percent. `explain` makes it `bakeoff explain`.
    Runtimes are called from Python, unless `host` is "native". `out` is a folder for the winner's bundle.

    After Ctrl-C the record holds the results so far and has `interrupted` set.
    """
    return _evaluate(
        "explain" if explain else "run", source, example_inputs, {**(preprocessing or {}), **settings}
    )


def tune(
    source: Any,
    example_inputs: Any = None,
    *,
    out: str | os.PathLike[str],
    preprocessing: Mapping[str, Any] | None = None,
    **settings: Unpack[TuneSettings],
) -> Record:
    """Finds the fastest correct setting for one workload, and writes its bundle to `out`.

    It takes its arguments as `run` does. The record is the final race's, and its `shipped` is the winner.
    """
    return _evaluate("tune", source, example_inputs, {**(preprocessing or {}), **settings, "out": out})


def _evaluate(command: str, source: Any, example_inputs: Any, settings: dict[str, Any]) -> Record:
    with Staging() as staging:
        if hasattr(source, "state_dict"):
            if example_inputs is None:
                raise InputError("a module needs example_inputs, the arguments to call it with")
            return record_of(command, [staging.module(source, example_inputs)], settings, staging)
        if isinstance(example_inputs, Mapping):
            settings["input"] = {**example_inputs, **(settings.get("input") or {})}
        elif example_inputs is not None:
            if settings.get("data") is not None:
                raise InputError("give a file either example_inputs or data, not both")
            settings["data"] = staging.call(
                example_inputs if isinstance(example_inputs, tuple | list) else [example_inputs]
            )
        sources = [] if source is None else items_of(source)  # A settings file may name them.
        return record_of(command, [path_argument(each) for each in sources], settings, staging)
