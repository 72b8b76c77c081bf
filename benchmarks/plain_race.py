"""Prints how many times as fast a bundle is as an ONNX file on ONNX Runtime's defaults. It uses no bakeoff.

Each side runs in fresh processes by turns, while the other's pool is asleep.
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np


def serve(side: str, source: str, bundle: Path) -> None:
    """For each line on stdin, prints the median of a tenth of a second of calls."""
    settings = json.loads((bundle / "settings.json").read_bytes())
    inputs = [np.load(bundle / f"reference/0/input_{i}.npy") for i in range(len(settings["inputs"]))]
    call: Any
    if side == "default":
        import onnxruntime

        onnxruntime.set_default_logger_severity(3)
        call = onnxruntime.InferenceSession(source).run
        arguments: Any = (None, {port["name"]: x for port, x in zip(settings["inputs"], inputs, strict=True)})
    else:
        sys.path.insert(0, str(bundle))
        call, arguments = __import__("model").Model(bundle / settings["model"], settings), (inputs,)
    for _ in sys.stdin:
        times: list[float] = []
        end = time.perf_counter() + 0.1
        while len(times) < 5 or time.perf_counter() < end:
            start = time.perf_counter()
            call(*arguments)
            times.append(time.perf_counter() - start)
        print(statistics.median(times), flush=True)


def turn_s(process: subprocess.Popen[str]) -> float:
    assert process.stdin and process.stdout
    time.sleep(0.06)
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def launch_ratios() -> list[float]:
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, *sys.argv, "default"], **pipes) as default,
        subprocess.Popen([sys.executable, *sys.argv, "bundle"], **pipes) as tuned,
    ):
        return [turn_s(default) / turn_s(tuned) for _ in range(9)][1:]


if __name__ == "__main__":
    if len(sys.argv) == 4:
        serve(sys.argv[3], sys.argv[1], Path(sys.argv[2]))
    else:
        print(statistics.median(ratio for _ in range(4) for ratio in launch_ratios()))
