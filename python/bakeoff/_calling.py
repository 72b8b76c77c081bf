"""Turns keywords into the driver's flags, and what the driver gives back into a record or an error."""

import contextlib
import json
import os
import signal
from collections.abc import Iterable, Mapping
from typing import Any

from bakeoff._driver import call_driver
from bakeoff._settings import FORMS, REPEATED
from bakeoff._staging import Staging
from bakeoff.errors import BakeoffError, InputError
from bakeoff.record import Record


def items_of(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def path_argument(source: object) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a source is a path or a torch.nn.Module, not a {type(source).__name__}")
    path: str = os.fspath(source)
    return f"./{path}" if path.startswith("-") else path


def _typed(name: str, value: Any, staging: Staging) -> list[Any]:
    """Returns what would be typed after the flag, once for each time that it is given."""
    form = FORMS.get(name, "")
    if form == "PATH" and not isinstance(value, str | os.PathLike):
        return [staging.samples(value)]
    if form == "TIME" and not isinstance(value, str):
        return [f"{value}s"]
    if form.startswith("NAME="):
        if not isinstance(value, Mapping):
            raise InputError(f"{name} is a dict by name, not a {type(value).__name__}")
        return [f"{key}={_named(form, part, staging)}" for key, part in value.items()]
    if name in REPEATED:
        return items_of(value)
    return [("x" if form == "WxH" else ",").join(map(_text, items_of(value)))]


def _named(form: str, value: Any, staging: Staging) -> Any:
    if "FILE" in form:
        return value if isinstance(value, str | os.PathLike | int | float) else staging.array(value)
    return ("," if form == "NAME=LIST" else "x").join(map(str, items_of(value))) or "scalar"


def _text(value: Any) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def record_of(command: str, operands: list[str], settings: Mapping[str, Any], staging: Staging) -> Record:
    flags = []
    for keyword, value in settings.items():
        name = keyword.replace("_", "-")
        if isinstance(value, bool) and not FORMS.get(name):
            flags += [f"--{name}"] * bool(value)
        elif value is not None:
            flags += [f"--{name}={_text(each)}" for each in _typed(name, value, staging)]
    ended = call_driver([command, "--json=-", *flags, *operands])

    def record() -> Record:
        return Record.from_data(staging.hide_paths(json.loads(ended.output)))

    if not ended.error:
        return record()
    if ended.status == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    error = (InputError if ended.status == 2 else BakeoffError)(staging.hide_paths(ended.error))
    with contextlib.suppress(ValueError):  # The error may have come before the record, or within it.
        error.record = record()
    raise error
