"""How wall time and the driver's memory grow with the rows and the model, and where the time goes."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

import models
from bench import COMMAND, SCRATCH, print_machine, print_table

SIX = ["--backend=onnxruntime", "--backend=onnxruntime:optimize=basic", "--backend=openvino", "--threads=1,2"]
STAGES = ["open", "convert", "reference", "check", "relaunch", "rounds"]


def peak_bytes(pid: int) -> int:
    """Of this process alone; getrusage would count its workers. 0 once it has ended."""
    status = Path(f"/proc/{pid}/status").read_text()
    is_driver = status.startswith("Name:\tbakeoff\n") and "VmHWM:" in status
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 if is_driver else 0


def precise_leads(record: dict[str, Any]) -> str:
    """Of the winners' leads over the runner-up and over the first row, those quoted to ±5% or better."""
    leads = []
    for workload in range(len(record["workloads"])):
        rows = [row for row in record["results"] if row["workload"] == workload]
        others = sorted(
            (row for row in rows if row["rank"] != "best"), key=lambda row: row["versus_best"]["value"]
        )
        leads += [row["versus_best"] for row in others if row is others[0] or row is rows[0]]
    return f"{sum(lead['high'] <= 1.05 * lead['value'] for lead in leads)} of {len(leads)}"


def measure(name: str, model: Path, *flags: str) -> list[object]:
    path = SCRATCH / "record.json"
    start, peak = time.monotonic(), 0
    with subprocess.Popen(
        [COMMAND, "run", model, *flags, f"--json={path}", "--quiet"], stdout=subprocess.DEVNULL
    ) as driver:
        while driver.poll() is None:
            peak = max(peak, peak_bytes(driver.pid))
            time.sleep(0.05)
    wall_s = time.monotonic() - start
    assert driver.returncode == 0
    record = json.loads(path.read_bytes())
    rows = len(record["results"])
    shares = [f"{record['wall_s'].get(stage, 0) / wall_s:.0%}" for stage in STAGES]
    return [
        name,
        rows,
        f"{wall_s:.1f} s",
        f"{wall_s / rows:.2f} s",
        f"{peak / 1e6:.0f} MB",
        precise_leads(record),
        *shares,
    ]


if __name__ == "__main__":
    print_machine()
    cnn = models.mnist_cnn(open_batch=True).path
    cases = [
        ("MNIST CNN, 2 runtimes, quick", cnn, ["--effort=quick"]),
        ("6 candidates × 4 batch sizes", cnn, [*SIX, "--batch=1,2,4,8"]),
        ("the same, quick", cnn, [*SIX, "--effort=quick", "--batch=1,2,4,8"]),
        (
            "10 times as many rows, quick",
            cnn,
            [*SIX, "--effort=quick", "--batch=" + ",".join(["1,2,4,8"] * 10)],
        ),
        ("50 MB model, 2 runtimes", models.dense_stack(50).path, []),
        ("500 MB model, 2 runtimes", models.dense_stack(500).path, []),
    ]
    print_table(
        ["run", "rows", "wall time", "a row", "driver's peak", "leads to ±5%", *STAGES],
        (measure(name, model, *flags) for name, model, flags in cases),
    )
