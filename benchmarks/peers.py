"""How other tools time a model. Each call is a fresh process that times for about `seconds`.

Their start-up and warm-up are not charged to them.
"""

import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def benchmark_app(model: Path, threads: int, seconds: float, call_s: float) -> float:
    """OpenVINO's tool, with one synchronous request. It reports the median."""
    calls = round(seconds / call_s)
    flags = f"-hint none -nstreams 1 -api sync -infer_precision f32 -nthreads {threads} -niter {calls}"
    report = subprocess.check_output(
        [Path(sys.executable).with_name("benchmark_app"), "-m", model, *flags.split()], text=True
    )
    found = re.search(r"Median:\s+([\d.]+) (ms|us)", report)
    assert found, report
    return float(found[1]) * {"ms": 1e-3, "us": 1e-6}[found[2]]


def polygraphy(model: Path, threads: int, seconds: float, call_s: float) -> float:
    """Its ONNX Runtime runner, since its command line cannot set the threads. It reports the mean."""
    return float(
        subprocess.check_output([sys.executable, __file__, "polygraphy", model, str(threads), str(seconds)])
    )


def python_loop(model: Path, threads: int, seconds: float, call_s: float) -> float:
    """The median of `perf_counter` around each call of ONNX Runtime."""
    return float(
        subprocess.check_output([sys.executable, __file__, "loop", model, str(threads), str(seconds)])
    )


PEERS = {"benchmark_app": benchmark_app, "Polygraphy": polygraphy, "Python loop": python_loop}


def _times_s(timed_call: Callable[[], float], seconds: float) -> list[float]:
    for _ in range(50):
        timed_call()
    times_s, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        times_s.append(timed_call())
    return times_s


def _main(tool: str, model: str, threads: str, seconds: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(model, options)
    feed = {"x": np.random.default_rng(0).random(session.get_inputs()[0].shape, np.float32)}

    def plain_call() -> float:
        start = time.perf_counter()
        session.run(None, feed)
        return time.perf_counter() - start

    if tool == "loop":
        return np.median(_times_s(plain_call, float(seconds)))

    from polygraphy.backend.onnxrt import OnnxrtRunner

    with OnnxrtRunner(session) as runner:

        def runner_call() -> float:
            runner.infer(feed)
            return float(runner.last_inference_time())

        return np.mean(_times_s(runner_call, float(seconds)))


if __name__ == "__main__":
    print(_main(*sys.argv[1:]))
