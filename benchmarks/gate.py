"""How often the gate of --max-slowdown passes an equal model, and how often it passes planted work."""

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


def outcomes(codes: list[int]) -> list[str]:
    """How many passed, were inconclusive, and failed."""
    return [f"{codes.count(code):,}" for code in (0, 3, 1)]


def in_one_run(races: list[Race]) -> list[str]:
    wall_s = [run.wall_s for run in races]
    times = f"{quantile(wall_s, 0.5):.1f} s, {max(wall_s):.0f} s"
    return [*outcomes([run.record["exit_code"] for run in races]), times]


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
        (SCRATCH / f"{index}.json").write_text(
            json.dumps(run.record | {"results": run.rows[:1], "decisions": []})
        )
    pairs = [(old, new) for old, new in itertools.permutations(range(len(races)), 2) if old % 4 == new % 4]
    codes, moves = [], []
    for old, new in pairs:
        command = [str(COMMAND), "compare", f"{old}.json", f"{new}.json", LIMIT]
        codes.append(subprocess.run(command, cwd=SCRATCH, stdout=subprocess.DEVNULL, check=False).returncode)
        before, after = (races[index].rows[0]["latency"]["median_s"] for index in (old, new))
        moves.append(math.expm1(abs(math.log(after / before))))
    return [*outcomes(codes), f"{quantile(moves, 0.95):.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=100, help="on a quiet machine; the rest get a fifth as many"
    )
    runs = parser.parse_args().runs
    print_machine()
    equal: dict[str, list[Race]] = {}

    def twin_row(machine: str) -> list[str]:
        equal[machine] = twins(runs if machine == "quiet" else runs // 5, machine == "loaded")
        return [f"equal, {machine}", *in_one_run(equal[machine])]

    def planted_row(layers: int) -> list[str]:
        old, new = (models.equal_layers(count).path for count in (20, layers))
        races = [race(old, new, LIMIT, "--threads=1", backends=["onnxruntime"]) for _ in range(runs // 5)]
        return [f"{layers / 20 - 1:.0%} more work", *in_one_run(races)]

    results = ["passed", "inconclusive", "failed"]
    rows = itertools.chain(map(twin_row, ["quiet", "loaded"]), map(planted_row, [22, 24]))
    print_table(["in one run", *results, "median and longest time"], rows)
    stored = ([machine, *separate(races)] for machine, races in equal.items())
    print_table(["against a stored record", *results, "run noise"], stored)


if __name__ == "__main__":
    main()
