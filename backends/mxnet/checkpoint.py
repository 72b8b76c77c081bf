"""Reads a symbol and the weights beside it."""

from pathlib import Path
from typing import Any

import mxnet

SYMBOL, WEIGHTS = "model-symbol.json", "model-0000.params"


def load_checkpoint(folder: Path) -> tuple[Any, dict[str, Any]]:
    """The weights' names lose their "arg:" or "aux:"."""
    weights = mxnet.nd.load(str(folder / WEIGHTS))
    return mxnet.sym.load(str(folder / SYMBOL)), {
        name.split(":", 1)[-1]: array for name, array in weights.items()
    }
