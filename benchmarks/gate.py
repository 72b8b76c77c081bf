"""How often the gate of --max-slowdown raises a false alarm, and how often it catches planted work."""

import argparse
import itertools
import json
import math
import shutil
import subprocess

import models
from bench import COMMAND, SCRATCH, Race, print_machine, print_table, quantile, race
from load import bursty_load

LIMIT = "--max-slowdown=5%"


def alarms(races: list[Race]) -> str:
    return f"{sum(run.record['exit_code'] != 0 for run in races)} of {len(races)}"


def twins(runs: int, is_loaded: bool) -> list[Race]:
    """Backends and thread counts alternate, so every fourth run is of one setting."""
    old = models.mnist_cnn().path
    new = shutil.copy(old, SCRATCH / "new.onnx")
    settings = itertools.cycle(itertools.product(["onnxruntime", "openvino"], [1, 2]))
    with bursty_load(is_loaded):
        return [
            race(old, new, LIMIT, f"--threads={threads}", backends=[backend])
            for backend, threads in itertools.islice(settings, runs)
        ]


def separate(races: list[Race]) -> list[str]:
    """Every two runs of one setting, as baseline and as today's."""
    for index, run in enumerate(races):
        (SCRATCH / f"{index}.json").write_text(json.dumps(run.record | {"results": run.rows[:1]}))
    pairs = [(old, new) for old, new in itertools.permutations(range(len(races)), 2) if old % 4 == new % 4]
    failed, moves = 0, []
    for old, new in pairs:
        command = [str(COMMAND), "compare", f"{old}.json", f"{new}.json", LIMIT]
        failed += subprocess.run(command, cwd=SCRATCH, stdout=subprocess.DEVNULL, check=False).returncode != 0
        before, after = (races[index].rows[0]["latency"]["median_s"] for index in (old, new))
        moves.append(math.expm1(abs(math.log(after / before))))
    return [f"{failed} of {len(pairs)}", f"{quantile(moves, 0.95):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="for each condition")
    runs = parser.parse_args().runs
    print_machine()

    def row(machine: str) -> list[str]:
        races = twins(runs, machine == "loaded")
        return [machine, alarms(races), *separate(races)]

    headings = ["machine", "false alarms in one run", "against a stored record", "run noise"]
    print_table(headings, map(row, ["quiet", "loaded"]))

    def caught(layers: int) -> list[str]:
        old, new = (models.equal_layers(count).path for count in (20, layers))
        races = [race(old, new, LIMIT, "--threads=1", backends=["onnxruntime"]) for _ in range(runs // 10)]
        return [f"{layers / 20 - 1:.0%}", alarms(races)]

    print_table(["extra work", "caught in one run"], map(caught, [22, 24]))


if __name__ == "__main__":
    main()
