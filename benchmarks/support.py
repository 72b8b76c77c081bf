"""Which backends take which models: ./dev bench support 'MODEL [FLAGS]'...

A cell is the largest absolute difference from the reference, or a number that leads to bakeoff's own reason.
Nothing here depends on time, so the machine need not be quiet.
"""

import argparse
import json
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

from bench import COMMAND, print_machine, print_table


def name_of(source: str) -> str:
    path = Path(source)
    return path.parent.name if path.stem == "model" else path.name.removesuffix(".onnx")


def cell(row: dict[str, Any], reasons: list[str]) -> str:
    if row["status"] == "ok" and row["agreement"]["verdict"] == "pass":
        is_prepared = (
            "onnxruntime.prepare" in row["setup"]["route"] or "onnxruntime.pin" in row["setup"]["route"]
        )
        return "P " * is_prepared + re.sub(r"e([-+])0", r"e\1", f"{row['agreement']['max_abs']:.0e}").replace(
            "0e+0", "0"
        )
    status = "inconclusive" if row["status"] == "ok" else row["status"]
    reason = row["reason"] or row["agreement"]["reason"]
    if reason not in reasons:
        reasons.append(reason)
    return f"{status} ({reasons.index(reason) + 1})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=shlex.split, help="a source, with the flags that it needs")
    parser.add_argument(
        "--records",
        type=Path,
        help="a folder that keeps each model's record; those that it has are not run again",
    )
    options = parser.parse_args()
    print_machine()

    rows = {}
    for arguments in options.models:
        name = name_of(arguments[0])
        kept = options.records / f"{name}.json" if options.records else None
        command = [str(COMMAND), "run", *arguments, "--backend=all", "--effort=quick", "--json=-"]
        text = (
            kept.read_bytes()
            if kept and kept.exists()
            else subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
        )
        rows[name] = {row["backend"]: row for row in json.loads(text)["results"]}
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(text)

    backends = list(dict.fromkeys(backend for found in rows.values() for backend in found))
    reasons: list[str] = []
    print_table(
        ["Model", *backends],
        (
            [name, *(cell(found[backend], reasons) if backend in found else "–" for backend in backends)]
            for name, found in rows.items()
        ),
    )
    print()
    for number, reason in enumerate(reasons, 1):
        print(f"{number}. {reason}")


if __name__ == "__main__":
    main()
