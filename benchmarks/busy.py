"""Whether an interval covers the truth beside busy loops, which pre-empt only a long call."""

import argparse
import subprocess
import sys
from contextlib import ExitStack

import models
import numpy as np
from bench import median, print_machine, print_table, race

DOUBLE = models.Chain(1, 4).add("Mul", np.array(2)).save("double").path


def measure(work: int, factor: int, runs: int) -> list[object]:
    backends = [f"scripted:work={work}", f"scripted:work={factor * work}"]
    races = [
        race(DOUBLE, "--threads=1", "--effort=quick", backends=backends, stand_ins=True) for _ in range(runs)
    ]
    rows = [run.rows[1] for run in races]
    ratios = [row["ratio"] for row in rows]
    return [
        f"{median(run.rows[0]['latency']['cpu_s'] for run in races) * 1e3:.2g} ms",
        factor,
        f"{min(ratio['value'] for ratio in ratios):.3g}–{max(ratio['value'] for ratio in ratios):.3g}",
        f"{sum(ratio['low'] <= factor <= ratio['high'] for ratio in ratios)} of {runs}",
        f"{sum(row['rank'] == 'slower' for row in rows)} of {runs}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loops", type=int, default=6)
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    print_machine()
    with ExitStack() as loops:
        for _ in range(arguments.loops):
            loop = loops.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            loops.callback(loop.kill)
        print_table(
            ["shorter call", "true ratio", "measured ratios", "intervals that cover it", "ranked slower"],
            (measure(work, factor, arguments.runs) for work, factor in [(10**6, 10), (10**6, 3), (10**7, 1)]),
        )


if __name__ == "__main__":
    main()
