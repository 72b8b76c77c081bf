"""What it costs to describe a 2.1 GB ONNX file, beside onnx.load; and to hash it, twice."""

import os
import subprocess
import sys
import time

from bench import COMMAND, SCRATCH, print_machine, print_table, race

MODEL = SCRATCH / "large.onnx"
# In a process of its own: a child's peak memory starts at its parent's.
WRITE = f"""import numpy, models
chain = models.Chain(1, 1000)
for _ in range(525):
    chain.add("MatMul", numpy.eye(1000, dtype="float32"))
chain.save("large").path.rename({str(MODEL)!r})
"""


def measure(name: str, *command: object) -> list[str]:
    start = time.monotonic()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0
    return [name, f"{time.monotonic() - start:.2f} s", f"{usage.ru_maxrss * 1024 / 1e6:.0f} MB"]


def opening(name: str) -> list[str]:
    run = race(MODEL, "--effort=quick", backends=["idle"], stand_ins=True)
    return [name, f"{run.record['wall_s']['open']:.2f} s", ""]


if __name__ == "__main__":
    print_machine()
    subprocess.run([sys.executable, "-c", WRITE], cwd=os.path.dirname(__file__), check=True)
    rows = [
        measure("`bakeoff inspect`", COMMAND, "inspect", MODEL),
        measure("`onnx.load`", sys.executable, "-c", f"import onnx; onnx.load({str(MODEL)!r})"),
        opening("`bakeoff run`: describing and hashing"),
        opening("the same again"),
    ]
    print_table([f"a file of {MODEL.stat().st_size / 1e9:.1f} GB", "wall time", "peak memory"], rows)
