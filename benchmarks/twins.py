"""Races one backend against itself, where the true ratio is 1, beside other tools at equal wall time."""

import argparse
import itertools
import json
import math
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import models
from bench import Race, median, print_machine, print_table, quantile, race
from load import bursty_load
from peers import PEERS

BACKENDS = ["onnxruntime", "openvino"]
# The first is bound by arithmetic, the second by the runtime's overhead, and the third by memory.
MODELS: dict[str, Callable[[], models.Model]] = {
    "cnn": models.mnist_cnn,
    "tiny": models.tiny,
    "dense": lambda: models.dense_stack(8),
}


def error(ratio: float) -> float:
    return math.expm1(abs(math.log(ratio)))


def summary(races: list[Race]) -> list[str]:
    ratios = [run.rows[1]["ratio"] for run in races]
    ranks = [{row["rank"] for row in run.rows} for run in races]
    return [
        f"{sum('slower' in pair for pair in ranks)} of {len(races)}",
        f"{sum(ratio['low'] <= 1 <= ratio['high'] for ratio in ratios) / len(races):.0%}",
        f"{quantile((error(ratio['value']) for ratio in ratios), 0.9):.2%}",
        f"{median(ratio['high'] / ratio['value'] - 1 for ratio in ratios):.1%}",
        f"{sum('tie' in pair for pair in ranks) / len(races):.0%}",
        f"{median(run.wall_s for run in races):.1f} s",
    ]


def measure(
    model: Path, threads: int, arguments: argparse.Namespace, errors: dict[str, list[float]]
) -> list[Race]:
    """The backends alternate. The peers run between bakeoff's runs, so that all meet the same machine."""
    races: list[Race] = []
    for index in range(arguments.runs):
        run = race(model, f"--threads={threads}", f"--seed={index}", backends=[BACKENDS[index % 2]] * 2)
        races.append(run)
        errors["bakeoff"].append(error(run.rows[1]["ratio"]["value"]))
        if arguments.keep:
            with arguments.keep.open("a") as file:
                print(json.dumps(run.record), file=file)
        if (index + 1) * arguments.pairs // arguments.runs > index * arguments.pairs // arguments.runs:
            budget = median(earlier.wall_s for earlier in races) / 2, run.rows[0]["latency"]["mean_s"]
            for name, peer in PEERS.items():
                errors[name].append(error(peer(model, threads, *budget) / peer(model, threads, *budget)))
    return races


def comparison(errors: dict[str, list[float]]) -> list[str]:
    p90 = {name: quantile(values, 0.9) for name, values in errors.items()}
    return [
        *(f"{p90[name]:.2%}" for name in ["bakeoff", *PEERS]),
        f"{min(p90[name] for name in PEERS) / p90['bakeoff']:.1f}×",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="for each condition")
    parser.add_argument("--pairs", type=int, default=15, help="of each peer, for each condition")
    parser.add_argument("--models", nargs="+", default=list(MODELS), help="these names, or ONNX files")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--machine", nargs="+", choices=["quiet", "loaded"], default=["quiet", "loaded"])
    parser.add_argument("--keep", type=Path, metavar="FILE", help="append every record, one a line")
    arguments = parser.parse_args()
    print_machine()
    errors: dict[tuple[str, str, int], dict[str, list[float]]] = {
        condition: defaultdict(list)
        for condition in itertools.product(arguments.models, arguments.machine, arguments.threads)
    }

    def row(name: str, machine: str, threads: int) -> list[object]:
        model = MODELS[name]().path if name in MODELS else Path(name)
        with bursty_load(machine == "loaded"):
            return [
                name,
                machine,
                threads,
                *summary(measure(model, threads, arguments, errors[name, machine, threads])),
            ]

    headings = [
        "false winners",
        "coverage",
        "p90 error",
        "median half-width",
        "called a tie",
        "median wall time",
    ]
    print_table(["model", "machine", "threads", *headings], (row(*condition) for condition in errors))
    if arguments.pairs:
        headings = ["model", "machine", "threads", "bakeoff", *PEERS, "best peer over bakeoff"]
        print_table(headings, ([*condition, *comparison(errors[condition])] for condition in errors))


if __name__ == "__main__":
    main()
