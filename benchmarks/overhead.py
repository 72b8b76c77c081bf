"""What the harness adds: to a call that does nothing, and to a tiny model against a bare C++ loop."""

import json
import re
import subprocess
from collections.abc import Iterator
from typing import Any

import mlperf_loadgen as loadgen
import models
import peers
from bench import BUILD, SCRATCH, bare_loop_s, median, print_machine, print_table, quantile, race

PAIRS = 15


def loadgen_ns() -> float:
    """The median single-stream latency of a system that answers at once, through LoadGen's Python binding."""

    def answer(samples: list[Any]) -> None:
        loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(samples[0].id, 0, 0)])

    settings = loadgen.TestSettings()
    settings.scenario, settings.mode = loadgen.TestScenario.SingleStream, loadgen.TestMode.PerformanceOnly
    settings.min_duration_ms, settings.min_query_count = 1000, 10_000
    settings.single_stream_expected_latency_ns = 5000
    log = loadgen.LogSettings()
    log.log_output.outdir, log.enable_trace = str(SCRATCH), False
    system = loadgen.ConstructSUT(answer, lambda: None)
    library = loadgen.ConstructQSL(16, 16, lambda _: None, lambda _: None)
    loadgen.StartTestWithLogSettings(system, library, settings, log)
    loadgen.DestroyQSL(library)
    loadgen.DestroySUT(system)
    found = re.search(
        r"50.00 percentile latency \(ns\)\s*: (\d+)", (SCRATCH / "mlperf_log_summary.txt").read_text()
    )
    assert found
    return float(found[1])


def empty_calls() -> Iterator[tuple[str, float]]:
    native, hosted = race(models.identity().path, backends=["idle", "idle-python"], stand_ins=True).rows
    report = subprocess.check_output(
        [BUILD / "benchmarks/empty_call", "--benchmark_format=json"], stderr=subprocess.DEVNULL
    )
    google = {entry["name"]: entry for entry in json.loads(report)["benchmarks"]}
    yield "bakeoff, native adapter (calls timed in groups)", native["latency"]["median_s"] * 1e9
    yield "bakeoff, Python adapter (calls timed in groups)", hosted["latency"]["median_s"] * 1e9
    yield "bakeoff, native adapter, each call timed", google["bakeoff_each_call"]["sample_ns"]
    yield "Google Benchmark, mean of a loop", google["google_mean_of_a_loop"]["real_time"]
    yield (
        "Google Benchmark, clock stopped between calls",
        google["google_clock_around_each_call"]["real_time"],
    )
    yield "MLPerf LoadGen, from Python", loadgen_ns()


def tiny_model(backend: str, peer: str) -> list[object]:
    model = models.tiny()
    ours, bare = [], []
    for _ in range(PAIRS):
        ours.append(race(model.path, "--threads=1", backends=[backend]).rows[0]["latency"]["median_s"])
        bare.append(bare_loop_s(backend, model.path, model.shape, 1, 0.3))
    ratios = [mine / theirs for mine, theirs in zip(ours, bare, strict=True)]
    peer_s = median(peers.PEERS[peer](model.path, 1, 0.5, median(bare)) for _ in range(3))
    return [
        backend,
        f"{median(bare) * 1e6:.2f} µs",
        f"{median(ours) * 1e6:.2f} µs",
        f"{median(ratios):.3f} ({quantile(ratios, 0.25):.2f}–{quantile(ratios, 0.75):.2f})",
        f"{peer}: {peer_s * 1e6:.1f} µs",
    ]


if __name__ == "__main__":
    print_machine()
    print_table(
        ["harness", "an empty call reads as"], ((name, f"{ns:,.1f} ns") for name, ns in empty_calls())
    )
    print_table(
        ["runtime", "bare C++ loop", "bakeoff", "ratio (quartiles)", "its usual tool"],
        (tiny_model(*pair) for pair in [("onnxruntime", "Polygraphy"), ("openvino", "benchmark_app")]),
    )
