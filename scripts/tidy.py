"""Runs clang-tidy on every C++ source file, skipping those that passed and have not changed since."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bakeoff.backend import import_file

ROOT = Path(__file__).resolve().parent.parent
PASSED = ROOT / "build" / "tidy"
GCC_ONLY = {"-Wno-restrict", "-Wno-maybe-uninitialized"}


def flags_by_file() -> dict[Path, list[str]]:
    flags = {}
    for entry in json.loads((ROOT / "build/dev/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = [
            word for word in words[1 : words.index("-o")] if word not in GCC_ONLY
        ]
    # Adapters that are compiled on first use, against the installed package.
    for script in ROOT.glob("backends/*/build_adapter.py"):
        flags[script.with_name("adapter.cpp")] = import_file(script, "build_adapter").compile_flags()
    for file in ROOT.glob("examples/backends/*/adapter.cpp"):
        flags[file] = ["-std=c++17", f"-I{ROOT / 'include'}"]
    return flags


def passes(file: Path, flags: list[str]) -> bool:
    # With comments, since NOLINT changes the outcome.
    expanded = subprocess.run(["c++", "-E", "-C", *flags, file], capture_output=True, check=False).stdout
    stamp = (
        PASSED
        / hashlib.sha256(expanded + repr(flags).encode() + (ROOT / ".clang-tidy").read_bytes()).hexdigest()
    )
    if expanded and stamp.exists():
        return True
    # The path-sensitive analyser spends minutes in GoogleTest's macros.
    lighter = ["--checks=-clang-analyzer-*"] if file.is_relative_to(ROOT / "tests") else []
    result = subprocess.run(
        ["clang-tidy", "--quiet", *lighter, file, "--", *flags], capture_output=True, text=True, check=False
    )
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    flags = flags_by_file()
    files = [
        file
        for folder in ("src", "backends", "tests", "benchmarks", "examples")
        for file in sorted((ROOT / folder).rglob("*.cpp"))
    ]
    if unknown := [str(file) for file in files if file not in flags]:
        sys.exit(f"nothing builds {', '.join(unknown)}; run ./dev setup --all")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda file: passes(file, flags[file]), files))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
