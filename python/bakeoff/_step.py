"""Runs one conversion step for the driver. src/pipeline/convert/step.cpp is the other side."""

import json
import re
import traceback
from dataclasses import asdict
from pathlib import Path

from bakeoff.backend import InputSpec, SourceError, Step, import_backend_file


def _explain(error: BaseException) -> str:
    """Exporters wrap the real cause in pages of advice, so this reports the innermost exception."""
    while error.__cause__ is not None and not isinstance(error, SourceError):
        error = error.__cause__
    message = re.sub(r"\x1b\[[0-9;]*m", "", str(error)).strip()
    plain = type(error) in (SourceError, NotImplementedError, ImportError)
    text = message if plain else f"{type(error).__name__}: {message}"
    return text.encode(errors="replace").decode()


def main(script: str, request_file: str, source: str, folder: str, result_file: str, samples: str) -> int:
    request = json.loads(Path(request_file).read_bytes())
    inputs = [
        InputSpec(
            spec["name"],
            spec["dtype"],
            tuple(spec["shape"]),
            spec.get("values"),
            tuple(spec.get("open_axes", ())),
        )
        for spec in request["inputs"]
    ]
    try:
        step = Step(
            Path(source),
            Path(folder),
            request["options"],
            inputs,
            Path(samples) if "samples" in request else None,
            Path(result_file + ".progress").write_text,
        )
        result = asdict(import_backend_file(Path(script), "bakeoff_step").convert(step))
    except Exception as error:
        traceback.print_exc()
        kind = "unsupported" if isinstance(error, NotImplementedError) else "failed"
        result = {"error": _explain(error), "kind": "unavailable" if isinstance(error, ImportError) else kind}
    Path(result_file).write_text(json.dumps(result))
    return 0
