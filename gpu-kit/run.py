"""Tries every CUDA path of bakeoff that this Python's packages allow, and writes one file of results.

A path is "clock", "twins", "nvml", "iree", "BACKEND/PRECISION", "race/NAME" or "overtaking/BACKEND". The
first three and the last run alone. The others run side by side, so their answers count and their
times do not.
"""

import argparse
import gzip
import itertools
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

from paths import CudaPath, all_paths
from trial import KIT, Failed, Skipped, Trial

# An interrupted command gets this long to write its record, and the kit to write its file.
CLOSING_S = 10


def nvidia_smi(*flags: str) -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    return subprocess.run(["nvidia-smi", *flags], capture_output=True, text=True, check=False).stdout


class Results:
    """The file is written anew after each path, so that a machine which is taken away loses only the last."""

    def __init__(self, file: Path, device: str) -> None:
        self._file, self._lock = file, threading.Lock()
        self.paths: list[dict[str, Any]] = []
        packages = {each.name: each.version for each in metadata.distributions()}
        machine = {"python": sys.version, "system": platform.platform(), "nvidia-smi": nvidia_smi()}
        self._head = {"device": device, **machine, "packages": packages}
        self._write()

    def add(self, path: dict[str, Any]) -> None:
        with self._lock:
            self.paths.append(path)
            print(
                f"{path['outcome']:11} {path['name']:28} {path['wall_s']:4.0f} s  {path['finding'][:300]}",
                flush=True,
            )
            self._write()

    def _write(self) -> None:
        draft = self._file.with_name(self._file.name + ".part")
        draft.write_bytes(gzip.compress(json.dumps(self._head | {"paths": self.paths}).encode(), 3))
        draft.replace(self._file)


def outcome_of(path: CudaPath, trial: Trial) -> tuple[str, str]:
    if time.monotonic() >= trial.deadline:
        return "not reached", "the time limit came first; name this path to try it"
    try:
        return "ok", path.attempt(trial)
    except Skipped as reason:
        return "skipped", str(reason)
    except Exception as error:
        trial.log.append(traceback.format_exc())
        return "failed", str(error) if isinstance(error, Failed) else repr(error)


def try_paths(paths: list[CudaPath], arguments: argparse.Namespace, results: Results) -> None:
    deadline = time.monotonic() + 60 * arguments.minutes - CLOSING_S
    cpus = len(os.sched_getaffinity(0))
    is_exclusive = "Exclusive" in nvidia_smi("--query-gpu=compute_mode", "--format=csv")

    def attempt(path: CudaPath) -> None:
        trial, start = Trial(arguments.device, min(cpus, 4), deadline), time.monotonic()
        outcome, finding = outcome_of(path, trial)
        summary = {"name": path.name, "outcome": outcome, "finding": finding, "ran_alone": path.is_timed}
        results.add(
            summary | {"wall_s": time.monotonic() - start, "log": trial.log, "records": trial.records}
        )

    for is_timed, group in itertools.groupby(paths, lambda path: path.is_timed):
        with ThreadPoolExecutor(1 if is_timed or is_exclusive else min(12, max(2, cpus * 3 // 4))) as pool:
            list(pool.map(attempt, group))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="try only the paths whose names begin so")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu is for a rehearsal")
    parser.add_argument("--minutes", type=float, default=8, help="the time limit (default: 8)")
    parser.add_argument("--out", type=Path, default=Path("gpu-kit.json.gz"), help="where the results go")
    arguments = parser.parse_args()
    known = all_paths(arguments.device)
    for name in arguments.names:
        if not any(path.name.startswith(name) for path in known):
            parser.error(f"there is no path {name}; they are: {', '.join(path.name for path in known)}")
    if arguments.out.exists():
        parser.error(f"{arguments.out} holds earlier results; move it, or give --out")

    # This folder has bakeoff and what it brings. All other packages are the machine's own.
    sys.path.append(packages := str(KIT / "packages"))
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [packages, os.environ.get("PYTHONPATH")]))
    results = Results(arguments.out, arguments.device)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["BAKEOFF_CACHE"] = cache
        try_paths(
            [path for path in known if path.name.startswith(tuple(arguments.names or [""]))],
            arguments,
            results,
        )
    unfinished = [path["name"] for path in results.paths if path["outcome"] not in ("ok", "skipped")]
    print(f"{len(unfinished)} of {len(results.paths)} paths failed or were not reached. See {arguments.out}.")
    return 1 if unfinished else 0


if __name__ == "__main__":
    sys.exit(main())
