"""bakeoff's back-to-back and server figures beside MLPerf LoadGen's, on one model, by turns.

Both call ONNX Runtime from Python on one thread, one call at a time.
"""

import argparse
import queue
import re
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import mlperf_loadgen as loadgen
import models
import numpy as np
import onnxruntime
from bench import SCRATCH, median, print_machine, print_table, quantile, race

LOAD = 0.5


def loadgen_s(call: Callable[[], object], rate: float | None) -> dict[int, float]:
    """Latencies by percentile. A server's queries go through a queue, as in MLPerf's reference harness."""
    waiting: queue.SimpleQueue[int | None] = queue.SimpleQueue()

    def answer(query: int) -> None:
        call()
        loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(query, 0, 0)])

    def issue(samples: list[Any]) -> None:
        (waiting.put if rate else answer)(samples[0].id)

    server = threading.Thread(target=lambda: list(map(answer, iter(waiting.get, None))))
    server.start()
    settings = loadgen.TestSettings()
    settings.scenario = loadgen.TestScenario.Server if rate else loadgen.TestScenario.SingleStream
    settings.mode = loadgen.TestMode.PerformanceOnly
    settings.min_duration_ms, settings.min_query_count = 4000, 1000
    settings.server_target_qps, settings.server_target_latency_ns = rate or 1, 10**9
    log = loadgen.LogSettings()
    log.log_output.outdir, log.enable_trace = str(SCRATCH), False
    system = loadgen.ConstructSUT(issue, lambda: None)
    library = loadgen.ConstructQSL(16, 16, lambda _: None, lambda _: None)
    loadgen.StartTestWithLogSettings(system, library, settings, log)
    waiting.put(None)
    server.join()
    loadgen.DestroyQSL(library)
    loadgen.DestroySUT(system)
    summary = (SCRATCH / "mlperf_log_summary.txt").read_text()
    return {
        int(at): int(ns) / 1e9
        for at, ns in re.findall(r"(\d+)\.00 percentile latency \(ns\)\s*: (\d+)", summary)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats
    model = models.mnist_cnn(open_batch=True)
    shape = (8, *model.shape[1:])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.path, options)
    feed = {session.get_inputs()[0].name: np.random.default_rng(0).random(shape, np.float32)}

    def ours(*flags: str) -> dict[str, Any]:
        return race(
            model.path, "--batch=8", "--threads=1", *flags, backends=["onnxruntime:host=python"]
        ).rows[0]

    def theirs(rate: float | None = None) -> dict[int, float]:
        return loadgen_s(lambda: session.run(None, feed), rate)

    pairs = defaultdict(list)
    for repeat in range(repeats):
        call_s = ours("--effort=quick")["latency"]["median_s"]
        rate = LOAD / call_s
        cases = [
            ("Back to back", ["--goal=p99"], None),
            (f"Server at {LOAD:.0%} load", ["--scenario=server", f"--rate={rate}"], rate),
        ]
        for name, flags, its_rate in cases:
            own, other = ours(*flags, f"--seed={repeat}")["latency"], theirs(its_rate)
            for key, percentile in (("median", 50), ("p90", 90), ("p99", 99)):
                pairs[name, key].append((own[f"{key}_s"], other[percentile]))
        bound_s = 8 * call_s
        held = ours("--scenario=server", f"--max-latency={bound_s}s", f"--seed={repeat}")["service"][
            "held_per_s"
        ]
        pairs["Server at the rate that bakeoff says it holds", "the bound, and p99"].append(
            (bound_s, theirs(held)[99])
        )

    def line(key: tuple[str, str]) -> list[str]:
        ratios = [own / other for own, other in pairs[key]]
        times = [f"{median(side) * 1e3:.3g} ms" for side in zip(*pairs[key], strict=True)]
        return [
            *key,
            *times,
            f"{median(ratios):.2f} ({quantile(ratios, 0.25):.2f}–{quantile(ratios, 0.75):.2f})",
        ]

    print_machine()
    print_table(["Scenario", "Figure", "bakeoff", "LoadGen", "Ratio (quartiles)"], map(line, pairs))


if __name__ == "__main__":
    main()
