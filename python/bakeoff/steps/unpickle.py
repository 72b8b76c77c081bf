"""The step that rewrites NumPy's object arrays as plain ones. The driver runs it only with --trust-pickle."""

from typing import Any

import numpy as np

from bakeoff.backend import Made, SourceError, Step


def _plain(array: Any) -> Any:
    try:
        plain = np.array(array.tolist()) if array.dtype == object else array
    except ValueError as error:
        raise SourceError("its samples are of different shapes") from error
    if plain.dtype == object:
        raise SourceError("its objects are neither numbers nor strings")
    return plain


def convert(step: Step) -> Made:
    loaded = np.load(step.source, allow_pickle=True)
    arrays = {"arr_0": loaded} if isinstance(loaded, np.ndarray) else loaded
    np.savez(
        step.folder / "plain.npz",
        allow_pickle=False,
        **{name: _plain(array) for name, array in arrays.items()},
    )
    return Made("plain.npz")
