"""Makes other inputs from a race's own. src/commands/functions/probe.cpp says what they are used for.

Each variation is seeded, so that every process makes the same. It may break a function's precondition.
"""

import contextlib
import functools
import os
import pickle
import re
from collections import deque
from collections.abc import Callable
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from arguments import Arguments

# Shorter text is a name or a setting, and not data.
_LEAST_TEXT = 256
_LEAST_STRINGS = 32
_STEPS = 5
_LEFT_ALONE = (int, float, type, FunctionType, ModuleType, Enum, os.PathLike)

Change = Callable[[Any], Any]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool | Enum)


def _is_plain_text(value: Any) -> bool:
    """A function may write to a path or call an address, so nothing that looks like one is varied."""
    if not isinstance(value, str) or not re.fullmatch(r"(?:[\w\s,;'!?()-]|\.(?:\s|$))+", value):
        return False
    return (len(value.split()) > 2 or len(value) >= 64) and not os.path.exists(value)


def _is_word(value: Any) -> bool:
    """It may still name a file or a host, so only a function that is too fast to use one gets another."""
    return isinstance(value, str) and re.fullmatch(r"[\w ,!?'-]+", value) is not None


def _as_items(items: Any) -> Any:
    """As numbers if they are alike and NumPy holds them exactly, or else as objects."""
    kinds = set(map(type, items))
    if (
        kinds in ({float}, {bool})
        or all(issubclass(kind, np.number) for kind in kinds)
        or (kinds == {int} and max(map(abs, items)) < 2**62)
    ):
        return np.array(items)
    return np.fromiter(items, object, len(items))


def _varied(value: Any, change: Change, seen: dict[int, Any], depth: int = 0) -> Any:
    """Passes each run of values in it through `change`, as an array of one dimension or more.

    `seen` has what each object became, so that one which is shared or refers to itself is varied once.
    """
    if depth > 20 or isinstance(value, _LEFT_ALONE):
        return value
    if id(value) not in seen:
        seen[id(value)] = value, value
        inner = functools.partial(_varied, change=change, seen=seen, depth=depth + 1)
        with contextlib.suppress(TypeError, ValueError, AttributeError):  # An object may forbid any change.
            seen[id(value)] = value, _varied_once(value, change, inner)
    return seen[id(value)][1]


def _varied_once(value: Any, change: Change, inner: Change) -> Any:
    package = type(value).__module__.partition(".")[0]
    if isinstance(value, np.ndarray):
        if value.ndim == 0 or value.size == 0:
            return value
        changed = change(np.asarray(value))
        if changed.shape != value.shape or not value.flags.writeable:
            return changed
        value[...] = changed  # In place, so that it keeps its strides.
    elif package == "torch" and hasattr(value, "copy_"):
        plain = value.detach().float() if "bfloat16" in str(value.dtype) else value.detach()
        changed = value.new_tensor(inner(plain.numpy(force=True).copy()))
        return value.data.copy_(changed) if changed.shape == value.shape else changed
    elif package == "scipy" and isinstance(getattr(value, "data", None), np.ndarray):
        value.data = np.resize(inner(value.data), value.data.shape)
    elif package == "pandas":
        return _varied_frame(value, inner)
    elif isinstance(value, str | bytes | bytearray):
        if len(value) >= _LEAST_TEXT:
            # Pieces of it change places, which is quicker than letter by letter.
            width = max(1, len(value) // 4096)
            return value[:0].join(
                change(_as_items([value[at : at + width] for at in range(0, len(value), width)]))
            )
    elif isinstance(value, range):
        # It stays a range, which moves and shrinks as a row of zeros does.
        zeros = change(np.zeros(4, np.int64))
        shift = int(zeros[0]) * value.step
        return range(value.start + shift, value.stop + shift, value.step)[: len(value) * len(zeros) // 4]
    elif isinstance(value, dict):
        value.update(zip(list(value), inner(list(value.values())), strict=False))
    elif type(value) in (list, tuple, deque, set, frozenset) and value:
        items = sorted(value, key=repr) if isinstance(value, set | frozenset) else list(value)
        # A few strings may be a command's words, or a source and a destination, and must keep their places.
        least = _LEAST_STRINGS if isinstance(items[0], str | bytes | os.PathLike) else 3
        is_run = len(items) >= least and len(set(map(type, items))) == 1
        if not (is_run and isinstance(items[0], int | float | str | np.generic)):
            items = list(map(inner, items))
        # Records change places too, since they may hold nothing but single numbers.
        if is_run and (np.isscalar(items[0]) or not hasattr(items[0], "shape")):
            changed = change(_as_items(items))
            items = list(changed) if isinstance(items[0], np.generic) else changed.tolist()
        return type(value)(items)
    elif isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(inner, value))
    elif hasattr(value, "typecode"):
        return type(value)(value.typecode, inner(np.array(value)).tolist())
    elif hasattr(value, "__dict__"):
        vars(value).update({name: inner(item) for name, item in vars(value).items()})
    return value


def _varied_frame(value: Any, inner: Change) -> Any:
    def values_of(column: Any) -> Any:
        if not isinstance(column.dtype, np.dtype):  # Only its own values are sure to suit its type.
            return column.array.take(np.resize(inner(np.arange(len(column))), len(column)) % len(column))
        return np.resize(inner(column.to_numpy(copy=True)), len(column))

    if hasattr(value, "columns"):
        for place in range(value.shape[1]):
            column = value.iloc[:, place]
            value.isetitem(place, type(column)(values_of(column), column.index, column.dtype))
        return value
    if hasattr(value, "index"):
        return type(value)(values_of(value), value.index, value.dtype, value.name)
    return value._constructor(values_of(value), name=value.name) if hasattr(value, "is_unique") else value


class _Changes:
    """The ways to vary an array. `step` counts from 1, and gives other values each time."""

    def __init__(self, step: int) -> None:
        self._step = step

    @property
    def _random(self) -> np.random.Generator:
        """Arrays of one size are drawn from alike, so that their items stay paired."""
        return np.random.default_rng(self._step)

    def _drawn(self, flat: Any) -> Any:
        """With replacement, and each a little way towards another, so that its values are new too."""
        own, other = flat[self._random.integers(flat.size, size=(2, flat.size))]
        if flat.dtype.kind in "fc":
            own = np.where(np.isfinite(other), own + (other - own) / 256, own)
        elif flat.dtype.kind in "iu":
            low, high = int(flat.min()), int(flat.max())
            own = own + (other // 16 - own // 16) * (flat.dtype.kind == "i")
            shift = self._step * (high - low + 1)
            own = own - shift if low > 8 * shift else np.clip(own, low, high)
        if flat.dtype.kind in "iuf" and np.array_equal(own, flat):
            own = own + self._step
        return own.astype(flat.dtype)

    def _in_same_order(self, array: Any) -> Any:
        flat, ranked = array.ravel(), np.empty(array.size, array.dtype)
        try:
            ranked[np.argsort(flat, kind="stable")] = np.sort(self._drawn(flat))
        except (TypeError, ValueError):  # Its items have no order.
            ranked = self._drawn(flat)
        return ranked.reshape(array.shape)

    def resampled(self, array: Any) -> Any:
        is_sorted = array.ndim == 1 and array.dtype.kind in "iuf" and bool(np.all(array[1:] >= array[:-1]))
        return self._in_same_order(array) if is_sorted else self._drawn(array.ravel()).reshape(array.shape)

    def rescaled(self, array: Any) -> Any:
        if array.dtype.kind in "fc" and array.any():
            return array * array.dtype.type(1 + self._step / 16)
        return self._in_same_order(array)

    def jittered(self, array: Any) -> Any:
        if array.dtype.kind not in "fc":
            return array
        roundings = self._random.integers(-2, 3, array.shape) * np.finfo(array.dtype).eps
        return (array * (1 + roundings)).astype(array.dtype)

    def outlier(self, array: Any) -> Any:
        """A square matrix may be symmetric, and a function may rightly pass over most of what is sorted."""
        flat = array.flatten()
        is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2]
        if flat.dtype.kind == "f" and not is_square and not np.all(flat[1:] >= flat[:-1]):
            place = min(flat.size * 3 // 7 | 1, flat.size - 1) if self._step == 1 else -1
            flat[place] = min(float(np.abs(flat).sum(dtype=float)), float(np.finfo(flat.dtype).max))
        return flat.reshape(array.shape)

    def extreme(self, array: Any) -> Any:
        kind, changed = array.dtype.kind, array.copy()
        if self._step == 1:
            return changed[: max(1, len(array) * 3 // 4)]
        if kind in "fc" and self._step == 2:
            return -4 * changed[::-1]
        if kind in "fc" and self._step == 3:
            return 16 * changed + 1
        if kind in "iu" and self._step < 4:
            changed.flat[array.size // 2] = array.max() + 1 if self._step == 2 else array.min() - 1
            return changed
        changed.flat[array.size // 2] = np.nan if kind in "fc" else array.flat[0]
        return ~changed if kind == "b" else changed


def _numbers_in(value: Any) -> Any:
    """The parts of a record that has only numbers. Beside a name, a number may be a port or a process."""
    parts: Any = value if type(value) in (tuple, list, dict) else getattr(value, "__dict__", None)
    if type(parts) not in (tuple, list, dict):
        return None
    return parts if all(map(_is_number, parts.values() if isinstance(parts, dict) else parts)) else None


def _varied_setting(value: Any, step: int) -> Any:
    """Numbers rise towards their own value, so that no call is longer and a cache never holds the next."""
    if _is_plain_text(value):
        return value[step:] + value[:step]
    if not _is_number(value):
        parts = _numbers_in(value)
        if isinstance(parts, dict):
            parts.update({key: _varied_setting(part, step) for key, part in parts.items()})
        elif parts:
            return type(value)(_varied_setting(part, step) for part in parts)
        return value
    if isinstance(value, float | np.floating):
        return type(value)(value * (1 - (_STEPS + 1 - step) / 16) if value else step)
    stride = max(1, abs(int(value)) // 12) * (1 if value > 0 else -1)
    return type(value)(value - (_STEPS + 1 - step) * stride if abs(int(value)) > _STEPS else value + step)


def variations_of(pickled: bytes) -> list[tuple[str, int]]:
    """Each one's kind and step, in the order in which a function is to meet them. The odd ones come last."""
    dtypes: set[Any] = set()

    def note(array: Any) -> Any:
        dtypes.add(array.dtype)
        return array

    arguments = pickle.loads(pickled)
    seen: dict[int, Any] = {}
    for argument in arguments:
        _varied(argument, note, seen)
    has_settings = any(_is_number(each) or _is_plain_text(each) or _numbers_in(each) for each in arguments)
    if not dtypes and not has_settings and any(map(_is_word, arguments)):
        return [("original", 0), *(("word", step) for step in range(1, _STEPS + 1))]
    if not dtypes:
        steps = [("settings" if has_settings else "copy", step) for step in range(1, _STEPS + 1)]
        return [*steps, ("original", 0)]
    floats = [np.finfo(dtype).bits for dtype in dtypes if dtype.kind in "fc"]
    listed = [("original", 0)] + [("jittered", step) for step in (1, 2) if floats]
    listed += [("resampled", 1), ("rescaled", 2), ("resampled", 3), ("rescaled", 4), ("resampled", 5)]
    listed += [("settings", 1)] * has_settings
    listed += [("outlier", step) for step in (1, 2) if min(floats, default=64) < 64]
    return listed + [("extreme", step) for step in range(1, 5)]


def varied(pickled: bytes, kind: str, step: int) -> Arguments:
    arguments: Arguments = pickle.loads(pickled)
    if kind == "settings":
        return tuple(_varied_setting(argument, step) for argument in arguments)
    if kind == "word":
        ending = ["x", "Q", " 1", "é", "zz"][step - 1]
        return tuple(each[1:] + ending * step if _is_word(each) else each for each in arguments)
    if kind in ("original", "copy"):
        return arguments
    seen: dict[int, Any] = {}
    with np.errstate(all="ignore"):
        return tuple(_varied(argument, getattr(_Changes(step), kind), seen) for argument in arguments)
