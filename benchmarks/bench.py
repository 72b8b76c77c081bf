"""What the benchmarks share: running bakeoff and the bare loop, and printing Markdown tables."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/dev"
COMMAND = Path(sys.executable).with_name("bakeoff")
TURN_S = 0.4
_scratch = tempfile.TemporaryDirectory(prefix="bakeoff-benchmark-")
SCRATCH = Path(_scratch.name)

os.environ.update(
    ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1", BAKEOFF_CACHE=str(SCRATCH / "cache")
)


@dataclass(frozen=True)
class Race:
    record: dict[str, Any]
    wall_s: float
    """Of the whole command."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = self.record["results"]
        return rows


def _suspends(run: subprocess.Popen[bytes]) -> bool:
    """Lets the run go on for a turn and stops it. Returns false if it has ended instead."""
    time.sleep(TURN_S)
    run.send_signal(signal.SIGTSTP)
    if run.poll() is not None:
        return False
    state = os.waitid(os.P_PID, run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    return state is not None and state.si_code == os.CLD_STOPPED


def race(
    *arguments: object,
    backends: Sequence[str] = (),
    stand_ins: bool = False,
    between: Callable[[], object] | None = None,
) -> Race:
    """`stand_ins` makes the scripted and idle backends known.

    With `between`, the run is suspended every `TURN_S`, as by Ctrl-Z, for a call of that function.
    """
    command = [
        str(COMMAND),
        "run",
        *map(str, arguments),
        *(f"--backend={name}" for name in backends),
        "--json=-",
        "--quiet",
    ]
    environment = os.environ | ({"BAKEOFF_BACKENDS": str(BUILD / "test-backends")} if stand_ins else {})
    start = time.monotonic()
    with tempfile.TemporaryFile() as record, subprocess.Popen(command, env=environment, stdout=record) as run:
        while between and _suspends(run):
            between()
            run.send_signal(signal.SIGCONT)
        run.wait()
        wall_s = time.monotonic() - start
        record.seek(0)
        outcome = Race(json.load(record), wall_s)
    if untimed := [row["reason"] for row in outcome.rows if not row["latency"]]:
        raise RuntimeError(untimed[0])
    return outcome


def bare_loop_s(backend: str, model: Path, shape: Sequence[int], threads: int, seconds: float) -> float:
    pattern = {"onnxruntime": "capi/libonnxruntime.so*", "openvino": "libs/libopenvino_c.so*"}[backend]
    library = max(Path(str(distribution(backend).locate_file(backend))).glob(pattern))
    arguments = [BUILD / "benchmarks/bare_loop", backend, library, model, threads, seconds, *shape]
    return float(subprocess.check_output(list(map(str, arguments))))


def quantile(values: Iterable[float], probability: float) -> float:
    return float(np.quantile(list(values), probability))


def median(values: Iterable[float]) -> float:
    return quantile(values, 0.5)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it comes."""
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_machine() -> None:
    print(subprocess.check_output([COMMAND, "doctor"], text=True).split("\ngovernor")[0], flush=True)
