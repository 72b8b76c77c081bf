"""Each CUDA path is a function that returns what it found, or raises Failed or Skipped."""

import functools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib import metadata
from typing import Any

from trial import KIT, Failed, Skipped, Trial, agreed

PRECISIONS = ["fp32", "tf32", "fp16", "bf16"]
# Each of the compiled ones compiles anew for each batch size.
BATCHES = {"pytorch": "1,16,256", "torchscript": "1,16,256", "torch-compile": "1,64", "aot-inductor": "1,64"}
CLOCK_TARGET = 0.03


@dataclass(frozen=True)
class CudaPath:
    name: str
    attempt: Callable[[Trial], str]
    is_timed: bool = False
    """Its figures are what it is for, so nothing may run beside it."""


def require(*alternatives: str) -> None:
    if not any(next(iter(metadata.distributions(name=name)), None) for name in alternatives):
        raise Skipped(f"{alternatives[0]} is not installed")


def require_gpu(trial: Trial) -> None:
    if trial.device == "cpu":
        raise Skipped("it has no counterpart on the CPU")


def compute_s(row: Any) -> float:
    return float(row["on_device"]["compute_s"]["value"] if row["on_device"] else row["latency"]["median_s"])


def clock(trial: Trial) -> str:
    require("torch")
    batches = [16, 128] if trial.device == "cuda" else [1]
    sizes = f"--batch={','.join(map(str, batches))}"
    flags = ["--backend=pytorch", f"--device={trial.device}", sizes, "--threads=1", "--effort=quick"]
    rows = agreed(trial.bakeoff("run", "events.py", *flags))
    ended = trial.python("events.py", trial.device, *batches)
    if ended.returncode != 0:
        raise Failed("events.py failed; see the log")
    gaps = [compute_s(row) / theirs - 1 for row, theirs in zip(rows, json.loads(ended.stdout), strict=True)]
    found = "compute alone differs from the events by " + " and ".join(
        f"{gap:+.1%} at batch {batch}" for gap, batch in zip(gaps, batches, strict=True)
    )
    # A shared CPU wanders by more than the target between two runs.
    if trial.device == "cuda" and max(map(abs, gaps)) > CLOCK_TARGET:
        raise Failed(f"{found}, and the target is {CLOCK_TARGET:.0%}")
    return found


def twins(trial: Trial) -> str:
    require("torch")
    rows = trial.run(
        "model.py", *["--backend=pytorch"] * 2, f"--device={trial.device}", "--batch=64", effort="normal"
    )
    found = "their ratio is {value:.3f} ({low:.3f} to {high:.3f})".format(**rows[1]["ratio"])
    if any(row["rank"] == "slower" for row in rows):
        raise Failed(f"one of two equal rows won: {found}")
    return found


def nvml(trial: Trial) -> str:
    require_gpu(trial)
    require("torch")
    (row,) = trial.run("model.py", "--backend=pytorch", "--device=cuda")
    if not trial.records[0]["gpus"]:
        raise Failed(f"NVML does not list {row['on_device']['uuid']}")
    gpu = trial.records[0]["gpus"][0]
    readings = gpu | {f"the row's {key}": row["on_device"][key] for key in ("clock_mhz", "memory_bytes")}
    if unknown := [key for key, value in readings.items() if value in (None, "unknown")]:
        raise Failed(f"these could not be read: {', '.join(unknown)}")
    return f"{gpu['name']} with driver {gpu['driver']}"


def iree(trial: Trial) -> str:
    require("iree-base-runtime")
    (row,) = trial.run(
        f"iree/{trial.device}.vmfb", "--backend=iree", f"--device={trial.device}", "--data=iree/vectors"
    )
    return f"compute alone takes {compute_s(row) * 1e6:.0f} µs"


def precision(backend: str, name: str, needs: list[str], trial: Trial) -> str:
    require(*needs)
    if name == "tf32" or needs != ["torch"]:
        require_gpu(trial)
    flags = [f"--backend={backend}", f"--device={trial.device}", f"--precision={name}"]
    (row,) = trial.run("model.py", *flags)
    if (row["effective"]["precision"], row["effective"]["device"]) != (name, trial.device):
        raise Failed(f"it says that it runs as {row['effective']}")
    return f"it is off by at most {row['agreement']['max_abs']:.1e}"


def example(file: str, trial: Trial) -> str:
    rows = trial.bakeoff("race", f"examples/{file}", "--effort=quick", "--size=1024")
    # Without a GPU, the rows for it must have come as far as looking for the driver.
    agreed([row for row in rows if trial.device == "cuda" or "no NVIDIA driver" not in row["reason"]])
    return f"{sum(row['status'] == 'ok' for row in rows)} of {len(rows)} functions ran and agreed"


def compile_ahead(backend: str, device: str, batch: str, trial: Trial) -> str:
    require("torch")
    trial.run("model.py", f"--backend={backend}", f"--device={device}", f"--batch={batch}")
    return "it agrees"


def overtaking(backend: str, trial: Trial) -> str:
    require("torch")
    devices = ",".join(dict.fromkeys(["cpu", trial.device]))
    trial.run("model.py", f"--backend={backend}", f"--device={devices}", f"--batch={BATCHES[backend]}")
    sentence = re.search(r"With its transfers, .*?\.(?= |$)", trial.last_report())
    if not sentence and trial.device == "cuda":
        raise Failed("the report does not say where the GPU overtakes")
    return sentence[0] if sentence else "the CPU ran every batch size"


def all_paths(device: str) -> list[CudaPath]:
    """They come in the order in which they are tried, so that the time limit costs the least."""
    bound = functools.partial
    paths = [CudaPath("clock", clock, True), CudaPath("twins", twins, True), CudaPath("nvml", nvml, True)]
    # The slowest conversions start first.
    for backend in reversed(BATCHES):
        paths += [
            CudaPath(f"{backend}/{name}", bound(precision, backend, name, ["torch"])) for name in PRECISIONS
        ]
    for backend in ("aot-inductor", "torch-compile"):
        first, last = BATCHES[backend].split(",")
        # The path for fp32 compiles the remaining one.
        for place, batch in dict.fromkeys([("cpu", first), ("cpu", last), (device, last)]):
            if (place, batch) != (device, first):
                paths.append(
                    CudaPath(f"{backend}/{place}-batch-{batch}", bound(compile_ahead, backend, place, batch))
                )
    paths += [
        CudaPath(f"race/{file.stem}", bound(example, file.name)) for file in sorted(KIT.glob("examples/*.py"))
    ]
    paths.append(CudaPath("iree", iree))
    for backend, needs in {
        "onnxruntime": ["onnxruntime-gpu"],
        "tensorrt": ["tensorrt", "tensorrt-cu13", "tensorrt-cu12"],
    }.items():
        paths += [
            CudaPath(f"{backend}/{name}", bound(precision, backend, name, needs)) for name in PRECISIONS[:3]
        ]
    return paths + [
        CudaPath(f"overtaking/{backend}", bound(overtaking, backend), True) for backend in BATCHES
    ]
