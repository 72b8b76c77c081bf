"""What `bakeoff tune` gains over ONNX Runtime's defaults, as a plain script then measures it.

Give it a TOML file with a table for each model: `source` is an ONNX file or an hf: name of one, and `flags`
and `int8` list further flags, such as those for its data. Paths start at the file's folder. A source of
another format needs `plain = false`, and has only tune's own figure.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import COMMAND, ROOT, SCRATCH, print_machine, print_table
from huggingface_hub import hf_hub_download


def tune(model: dict[str, Any], flags: list[str], out: Path, folder: Path) -> tuple[dict[str, Any], float]:
    command = [
        str(COMMAND),
        "tune",
        model["source"],
        *model.get("flags", []),
        *flags,
        f"--out={out}",
        "--quiet",
    ]
    start = time.monotonic()
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
    return json.loads((out / "record.json").read_bytes()), time.monotonic() - start


def confirmed(source: str, bundle: Path, folder: Path) -> float:
    file = hf_hub_download(source[3:], "onnx/model.onnx") if source.startswith("hf:") else folder / source
    return float(subprocess.check_output([sys.executable, ROOT / "benchmarks/plain_race.py", file, bundle]))


def lines(models: dict[str, Any], folder: Path, precision: str) -> Iterator[list[str]]:
    gains = []
    for name, model in models.items():
        out = SCRATCH / f"{name}-{precision}"
        flags = [] if precision == "fp32" else ["--precision=int8", *model.get("int8", [])]
        record, wall_s = tune(model, flags, out, folder)
        row = record["results"][record["tuning"]["winner"]]
        options = ",".join(f"{key}={value}" for key, value in row["options"].items())
        gain = confirmed(model["source"], out, folder) if model.get("plain", True) else None
        gains += [gain] if gain else []
        yield [
            name,
            f"`{row['backend']}{':' * bool(options)}{options}`, {row['precision']}"
            + ", 1 thread" * (row["threads"] == 1),
            f"{1 / row['ratio']['value']:.2f}",
            f"{gain:.2f}" if gain else "",
            f"{wall_s:.0f} s",
        ]
    if gains:
        yield ["Geometric mean", "", "", f"{math.exp(statistics.mean(map(math.log, gains))):.2f}", ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--precision", nargs="+", choices=["fp32", "int8"], default=["fp32", "int8"])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    arguments = parser.parse_args()
    models = tomllib.loads(arguments.models.read_text())
    print_machine()
    for precision in arguments.precision:
        chosen = {name: model for name, model in models.items() if name in (arguments.only or models)}
        headings = ["Model", f"Shipped, {precision} allowed", "tune's figure", "Plain script's", "Wall time"]
        print_table(headings, lines(chosen, arguments.models.parent, precision))


if __name__ == "__main__":
    main()
