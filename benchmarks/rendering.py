"""Renders a record of 1,000 rows, made by repeating a real run's, beside Python's reading of it."""

import json
import subprocess
import sys
import time
from pathlib import Path

import models
from bench import COMMAND, SCRATCH, median, print_machine, print_table, race


def wall_s(*command: str | Path) -> float:
    def once() -> float:
        start = time.monotonic()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.monotonic() - start

    return median(once() for _ in range(7))


def main() -> None:
    print_machine()
    backends = ["onnxruntime", "openvino"]
    record = race(models.mnist_cnn().path, "--threads=1,2", backends=backends).record
    batches = range(1, 251)
    record["workloads"] = [record["workloads"][0] | {"batch": batch} for batch in batches]
    record["results"] = [
        row | {"workload": batch - 1, "batch": batch} for batch in batches for row in record["results"]
    ]
    path = SCRATCH / "large.json"
    path.write_text(json.dumps(record, separators=(",", ":")))
    reading_s = wall_s(sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", path)
    print(f"{path.stat().st_size / 1e6:.1f} MB, which json.load reads in {reading_s:.2f} s")

    def row(kind: str) -> list[str]:
        seconds = wall_s(COMMAND, "report", path, *([] if kind == "terminal" else [f"--{kind}=-"]))
        return [kind, f"{seconds:.2f} s", f"{seconds / reading_s:.2f}"]

    print_table(["report", "wall time", "over json.load"], map(row, ["terminal", "html", "markdown", "csv"]))


if __name__ == "__main__":
    main()
