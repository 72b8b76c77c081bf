"""Races a model against a copy that does 5, 10 or 20% more of the same work, on two native workers."""

import argparse

import models
from bench import median, print_machine, print_table, quantile, race

LAYERS = 20


def measure(percent: int, threads: int, runs: int) -> list[object]:
    plain, heavier = (models.equal_layers(count).path for count in (LAYERS, LAYERS + LAYERS * percent // 100))
    races = [
        race(
            plain,
            heavier,
            f"--threads={threads}",
            f"--seed={index}",
            backends=[["onnxruntime", "openvino"][index % 2]],
        )
        for index in range(runs)
    ]
    found = [run for run in races if run.rows[1]["rank"] == "slower"]
    return [
        f"{percent}%",
        threads,
        f"{median(run.rows[1]['ratio']['value'] for run in races):.3f}",
        f"{len(found)} of {runs}",
        sum(run.wall_s <= 4 for run in found),
        sum(
            run.rows[0]["rank"] == "slower" or "tie" in (run.rows[0]["rank"], run.rows[1]["rank"])
            for run in races
        ),
        f"{median(run.wall_s for run in races):.1f} s",
        f"{quantile((run.wall_s for run in races), 0.95):.1f} s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30, help="for each row")
    parser.add_argument("--percent", type=int, nargs="+", choices=[5, 10, 20], default=[5, 10, 20])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    print_machine()
    print_table(
        [
            "extra work",
            "threads",
            "median ratio",
            "found",
            "within 4 s",
            "reversed or tied",
            "median wall time",
            "p95",
        ],
        (
            measure(percent, threads, arguments.runs)
            for percent in arguments.percent
            for threads in arguments.threads
        ),
    )


if __name__ == "__main__":
    main()
