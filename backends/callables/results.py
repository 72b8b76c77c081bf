"""Turns whatever a function returns into arrays, which the driver compares."""

import dataclasses
import inspect
import numbers
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Set
from enum import Enum
from typing import Any

import numpy as np

# The items of a longer container are judged together, field by field.
MOST_APART = 32

# Their objects hold their values by the time a function returns them.
_EAGER_PACKAGES = sys.stdlib_module_names | {"numpy", "scipy", "pandas", "torch"}

Leaves = dict[tuple[object, ...], list[Any]]


def flatten(result: object) -> list[Any]:
    """Its numbers and arrays; and last, unless it is just one of those, a string of all the rest of it."""
    if result is None:
        return []
    leaves: Leaves = {}
    nesting = _walk(result, leaves, ())
    arrays = []
    for alike in leaves.values():
        if len(alike) > 1:
            nesting += repr([leaf.shape for leaf in alike])
            wide = [
                leaf.ravel() if leaf.dtype.kind == "f" else leaf.ravel().astype(np.int64) for leaf in alike
            ]
        arrays.append(np.concatenate(wide) if len(alike) > 1 else alike[0])
    if not nesting.strip("_()[]{},"):  # It is empty, which the driver knows to prove nothing.
        arrays.append(np.empty(0))
    return arrays if nesting == "#" else [*arrays, np.array(nesting)]


def _parts(value: Any) -> list[Any]:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple | deque) else []


def _is_eager(kind: type) -> bool:
    is_record = dataclasses.is_dataclass(kind) or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
    is_known = kind.__module__.partition(".")[0] in _EAGER_PACKAGES or issubclass(kind, Enum)
    return kind is not range and (is_known or is_record)


def lazy_kind(result: Any) -> type | None:
    """The type of a part that may put off its work until it is read."""
    if not _is_eager(type(result)):
        return type(result)
    parts = _parts(result)
    if set(map(type, parts)) <= {int, float, str}:
        return None
    return next(filter(None, map(lazy_kind, parts)), None)


def read_through(result: Any) -> Any:
    """Reads such parts as a caller would, and returns the result as it was."""
    if isinstance(result, range) or (hasattr(result, "__array__") and not _is_eager(type(result))):
        list(result) if isinstance(result, range) else np.asarray(result)
    elif isinstance(result, Mapping | list | tuple | deque) or dataclasses.is_dataclass(result):
        parts = _parts(result)
        for part in () if set(map(type, parts)) <= {int, float, str} else parts:
            read_through(part)
    elif not _is_eager(type(result)):
        repr(set(result) if isinstance(result, Set) else result)
    return result


def as_array(value: Any) -> Any:
    """None unless it is a number, text, or an array or list of numbers."""
    if isinstance(value, str):
        value = value.encode(errors="surrogatepass")
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    if hasattr(value, "detach") and hasattr(value, "numpy"):
        value = (value.float() if "bfloat16" in str(value.dtype) else value).numpy(force=True)
    elif isinstance(value, list | range | deque):
        kinds = set(map(type, value))
        if not all(issubclass(kind, numbers.Number | np.bool_ | list | np.ndarray) for kind in kinds):
            return None
    elif (
        not isinstance(value, int | float | complex | memoryview)
        and not hasattr(value, "__array__")
        and not hasattr(value, "typecode")
    ):
        return None
    try:
        array = np.asarray(value)
    except ValueError:  # It is ragged.
        return None
    if (
        array.dtype.kind == "f"
        and isinstance(value, list)
        and all(type(item) is int for item in value)
        and value
    ):
        return None  # Integers past 63 bits must not be rounded.
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], -1)
    is_plain = array.dtype.kind in "biuf" and array.dtype.itemsize <= 8
    return array.astype(array.dtype.newbyteorder("="), copy=False) if is_plain else None


def _laid_open(value: Any) -> Any:
    """An array's values alone would leave out part of what these hold."""
    if isinstance(value, np.ma.MaskedArray):
        return {"mask": np.ma.getmaskarray(value), "values": value.filled(0)}
    package = type(value).__module__.partition(".")[0]
    if package == "scipy" and hasattr(value, "tocoo"):
        entries = value.tocoo(copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        places = np.stack([entries.row, entries.col]).astype(np.int64)
        order = np.lexsort(places[::-1])
        return {"shape": list(value.shape), "places": places[:, order], "values": entries.data[order]}
    if package == "pandas" and hasattr(value, "columns"):
        columns = [column.to_numpy() for _, column in value.items()]
        return {"index": value.index.to_numpy(), "names": value.columns.to_numpy(), "columns": tuple(columns)}
    if package == "pandas" and hasattr(value, "to_frame") and hasattr(value, "index"):
        # A series that only counts its rows may be raced against an array.
        is_counted = np.array_equal(value.index, np.arange(len(value)))
        return (
            value.to_numpy() if is_counted else {"index": value.index.to_numpy(), "values": value.to_numpy()}
        )
    return value


def _walk(value: Any, leaves: Leaves, path: tuple[object, ...]) -> str:
    def parts(items: Any, labels: Any = None) -> str:
        is_short = len(items) <= MOST_APART
        texts = (_walk(item, leaves, (*path, place * is_short)) for place, item in enumerate(items))
        return "".join(f"{labels[place] + ':' if labels else ''}{text}," for place, text in enumerate(texts))

    value = _laid_open(value)
    if (array := as_array(value)) is not None:
        if array.size > 0:
            # Text that was joined with floats would share their tolerance.
            leaves.setdefault((*path, isinstance(value, str | bytes | bytearray)), []).append(array)
        return "#" if array.size > 0 else "_"
    if value is None or isinstance(value, numbers.Number):
        return hex(value) if isinstance(value, int) else repr(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        keys = sorted(value, key=_spelling)
        return "{" + parts([value[key] for key in keys], list(map(_spelling, keys))) + "}"
    if isinstance(value, Set):
        return _spelling(value)
    if isinstance(value, tuple):
        return f"({parts(value)})"
    if isinstance(value, list | deque):
        return f"[{parts(value)}]"
    if hasattr(value, "__array__") and not isinstance(value, np.longdouble):
        return _walk(np.asarray(value).tolist(), leaves, path)
    if isinstance(value, Iterator) or inspect.isawaitable(value):
        raise TypeError(
            f"it returns a {type(value).__name__}, which works after the clock stops; return its values"
        )
    is_bare = any(getattr(type(value), name) is getattr(object, name) for name in ("__repr__", "__eq__"))
    # By convention, angle brackets and an ellipsis mark a repr that leaves things out.
    is_named = isinstance(value, Enum | type) or type(value).__name__ == "NAType"
    is_abridged = not is_named and (repr(value).startswith("<") or "..." in repr(value))
    if is_bare or is_abridged:
        raise TypeError(
            f"it returns a {type(value).__name__}, which cannot be compared; return numbers or text"
        )
    return _spelling(value)


def _spelling(key: Any) -> str:
    """The same for keys that are equal."""
    if isinstance(key, np.generic):
        key = key.item()
    if isinstance(key, Set):
        return "{" + ",".join(sorted(map(_spelling, key))) + "}"
    if isinstance(key, tuple):
        return "(" + ",".join(map(_spelling, key)) + ")"
    return ascii(int(key) if isinstance(key, float) and key.is_integer() else key).replace("\0", "\\0")
