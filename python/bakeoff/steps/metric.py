"""The step that runs `--metric FILE.py` on the outputs that src/pipeline/judge/script_marker.cpp stores."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from bakeoff.backend import Made, SourceError, Step, import_backend_file


def _plain(array: Any) -> Any:
    return np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array


def convert(step: Step) -> Made:
    script = import_backend_file(Path(step.options["script"]), "bakeoff_metric")
    if not hasattr(script, "score"):
        raise SourceError("it must define score(outputs, label)")
    values = []
    with step.source.open("rb") as file:
        for _ in range(int(step.options["samples"])):
            outputs = [_plain(np.load(file)) for _ in range(int(step.options["outputs"]))]
            label = _plain(np.load(file)) if step.options["labels"] == "yes" else None
            value = np.asarray(script.score(outputs, label if label is None or label.ndim else label.item()))
            if value.size != 1 or value.dtype.kind not in "biuf" or not math.isfinite(value.item()):
                raise SourceError(f"score() gave {value.tolist()!r:.60}, and must give one finite number")
            values.append(float(value.item()))
    np.save(step.folder / "values.npy", np.array(values))
    is_loss = bool(getattr(script, "LOWER_IS_BETTER", False))
    return Made("values.npy", facts={"lower-is-better": "yes" if is_loss else "no"})
