"""`bakeoff race` beside timeit, pyperf and torch.utils.benchmark: on twins, on 10% more work, and on nothing.

Each peer times each function for half of bakeoff's wall time, with its start-up free.
"""

import argparse
import json
import math
import subprocess
import sys
import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch.utils.benchmark
from bench import COMMAND, SCRATCH, median, print_machine, print_table, quantile

# The same steps are repeated, so that the work is in proportion to `times`.
WORK = """
VALUES = [i * 7919 % 1000 for i in range(200)]

def work(times):
    for _ in range(times):
        total = sum(value * value for value in sorted(VALUES))
    return total
"""
TIMES = 20


def race(code: str) -> tuple[list[dict[str, Any]], float]:
    file = SCRATCH / "pair.py"
    file.write_text(f"import bakeoff\nbakeoff.inputs(lambda: ())\n{code}")
    start = time.monotonic()
    output = subprocess.check_output([COMMAND, "race", file, "--json=-", "--quiet"])
    return json.loads(output)["results"], time.monotonic() - start


def with_timeit(statement: str, seconds: float) -> float:
    """The least of five, as its command line reports."""
    timer = timeit.Timer(statement, WORK)
    number = max(1, round(seconds / 5 / (timer.timeit(50) / 50)))
    return min(timer.repeat(5, number)) / number


def with_pyperf(statement: str, seconds: float) -> float:
    """The mean over four processes of three values each."""
    file = SCRATCH / "pyperf.json"
    file.unlink(missing_ok=True)
    loops = max(1, round(seconds / 12 / (timeit.timeit(statement, WORK, number=50) / 50)))
    flags = [
        "--processes=4",
        "--values=3",
        f"--loops={loops}",
        f"--output={file}",
        "--quiet",
        "-s",
        f"exec({WORK!r}, globals())",
    ]
    subprocess.run(
        [sys.executable, "-m", "pyperf", "timeit", *flags, statement], capture_output=True, check=True
    )
    values = [
        value
        for run in json.loads(file.read_bytes())["benchmarks"][0]["runs"]
        for value in run.get("values", [])
    ]
    return float(sum(values) / len(values))


def with_torch(statement: str, seconds: float) -> float:
    names: dict[str, Any] = {}
    exec(WORK, names)
    return float(
        torch.utils.benchmark.Timer(statement, globals=names).blocked_autorange(min_run_time=seconds).median
    )


PEERS: dict[str, Callable[[str, float], float]] = {
    "timeit": with_timeit,
    "pyperf": with_pyperf,
    "torch.utils.benchmark": with_torch,
}


def errors(other: int, runs: int) -> list[str]:
    found, walls_s = defaultdict(list), []
    for _ in range(runs):
        rows, wall_s = race(f"{WORK}\nbakeoff.candidate(work, times=[{TIMES}, {other}])")
        walls_s.append(wall_s)
        found["bakeoff"].append(rows[1]["ratio"]["value"])
        for name, peer in PEERS.items():
            first_s, second_s = (peer(f"work({times})", median(walls_s) / 2) for times in (TIMES, other))
            found[name].append(second_s / first_s)
    p90 = [
        quantile((math.expm1(abs(math.log(ratio * TIMES / other))) for ratio in ratios), 0.9)
        for ratios in found.values()
    ]
    return [*(f"{error:.2%}" for error in p90), f"{min(p90[1:]) / p90[0]:.1f}×", f"{median(walls_s):.1f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    print_machine()
    rows, _ = race("bakeoff.candidate(lambda: 1)")
    bare_s = median(timeit.repeat("f()", "f = lambda: 1", number=100_000, repeat=21)) / 100_000
    print_table(
        ["An empty function", "bakeoff", "timeit"],
        [["A call", *(f"{s * 1e9:.0f} ns" for s in (rows[0]["latency"]["median_s"], bare_s))]],
    )
    print_table(
        ["p90 error of the ratio", "bakeoff", *PEERS, "Best peer over bakeoff", "Wall time"],
        (
            [name, *errors(other, runs)]
            for name, other in (("Twins", TIMES), ("10% more work", TIMES * 11 // 10))
        ),
    )


if __name__ == "__main__":
    main()
