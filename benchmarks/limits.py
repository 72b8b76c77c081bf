"""The probe behind `bakeoff explain`, beside the OpenBLAS that NumPy ships, in alternating turns."""

import json
import os
import subprocess
import sys

from bench import BUILD, print_machine, print_table

BYTES = 512 << 20

# The best of several calls, as the probe takes the best of several spells.
OPENBLAS = f"""
import json, timeit
import numpy as np
assert "openblas" in np.show_config("dicts")["Build Dependencies"]["blas"]["name"]
square, tall = np.ones((1536, 1536), np.float32), np.ones(({BYTES} // 4 // 2048, 2048), np.float32)
other = square.copy()
best = lambda call: min(timeit.repeat(call, number=1, repeat=12))
print(json.dumps([2 * 1536**3 / best(lambda: square @ other), {BYTES} / best(lambda: tall @ tall[0])]))
"""


def measure(threads: int) -> list[str]:
    commands = [
        [str(BUILD / "lib/bakeoff/bin/bakeoff-peaks"), str(threads), str(BYTES)],
        [sys.executable, "-c", OPENBLAS],
    ]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": str(threads)}
    environment.pop("OPENBLAS_CORETYPE", None)  # The peer must be free to choose its widest kernels.
    turns = [
        [json.loads(subprocess.check_output(each, env=environment)) for each in commands] for _ in range(3)
    ]
    cells = [str(threads)]
    for kind in range(2):
        probe, peer = (max(turn[who][kind] for turn in turns) / 1e9 for who in range(2))
        cells += [f"{probe:.1f}", f"{peer:.1f}", f"{probe / peer:.2f}"]
    return cells


if __name__ == "__main__":
    print_machine()
    headings = ["Threads", "Probe, GFLOP/s", "sgemm", "Ratio", "Probe, GB/s", "sgemv", "Ratio"]
    print_table(headings, map(measure, sorted({1, len(os.sched_getaffinity(0))})))
