"""Runs clang-tidy on every C++ source file, skipping what passed and has not changed since.

Parsing the standard headers takes long, so a folder's files are checked as one unit.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bakeoff.backend import import_file

ROOT = Path(__file__).resolve().parent.parent
PASSED = ROOT / "build" / "tidy"
TIDY = ROOT / "build/clang/bin/clang-tidy"
# The analyser leaves a function after this many steps. With its default of 225,000 a folder takes a minute.
ANALYSER = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=25000"]
GCC_ONLY = {"-Wno-restrict", "-Wno-maybe-uninitialized"}


def flags_by_file() -> dict[Path, list[str]]:
    flags = {}
    for entry in json.loads((ROOT / "build/dev/compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        unit = Path(entry["file"]).resolve()
        joined = re.findall(r'#include "(.+)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
        for file in joined:
            flags[Path(file).resolve()] = [
                word for word in words[1 : words.index("-o")] if word not in GCC_ONLY
            ]
    # Adapters that are compiled on first use, against the installed package.
    for script in ROOT.glob("backends/*/build_adapter.py"):
        built = ROOT.glob(f".venv/share/bakeoff/environments/{script.parent.name}/built-*/lib/*.so")
        runtime = [str(library) for library in built][:1]
        for file in script.parent.glob("*.cpp"):
            flags[file] = import_file(script, "build_adapter").compile_flags(*runtime)
    for file in ROOT.glob("examples/backends/*/adapter.cpp"):
        flags[file] = ["-std=c++17", f"-I{ROOT / 'include'}"]
    for file in ROOT.glob("examples/race/*.cpp"):
        flags[file] = ["-std=c++20", f"-I{ROOT / 'include'}"]
    for file in ROOT.glob("ship/*.cpp"):
        flags[file] = ["-std=c++20", f"-I{ROOT / 'include'}"]
    return flags


def unit_of(files: list[Path]) -> Path:
    if len(files) == 1:
        return files[0]
    # The analyser looks into included .cpp files only under this name.
    unit = PASSED / f"UnifiedSource-{files[0].parent.name}-{files[0].name}"
    unit.write_text("".join(f'#include "{file}"  // NOLINT(bugprone-suspicious-include)\n' for file in files))
    return unit


def passes(files: list[Path], flags: list[str]) -> bool:
    file = unit_of(files)
    # With comments, since NOLINT changes the outcome.
    expanded = subprocess.run(["c++", "-E", "-C", *flags, file], capture_output=True, check=False).stdout
    stamp = (
        PASSED
        / hashlib.sha256(expanded + repr(flags).encode() + (ROOT / ".clang-tidy").read_bytes()).hexdigest()
    )
    if expanded and stamp.exists():
        return True
    # The path-sensitive analyser spends minutes in GoogleTest's macros.
    lighter = ["--checks=-clang-analyzer-*"] if files[0].is_relative_to(ROOT / "tests") else []
    result = subprocess.run(
        [TIDY, "--quiet", *lighter, file, "--", *flags, *ANALYSER],
        capture_output=True,
        text=True,
        check=False,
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
        for folder in ("src", "ship", "backends", "tests", "benchmarks", "examples")
        for file in sorted((ROOT / folder).rglob("*.cpp"))
        if not file.is_relative_to(ROOT / "tests/formats")
    ]
    if unknown := [str(file) for file in files if file not in flags]:
        sys.exit(f"nothing builds {', '.join(unknown)}; run ./dev setup --all")
    units: dict[object, list[Path]] = {}
    for file in files:
        # Highway includes a kernel's file again for each instruction set.
        stands_alone = re.search(
            r"^int main\(|HWY_TARGET_INCLUDE|bakeoff/race.hpp>", file.read_text(), re.MULTILINE
        )
        units.setdefault(file if stands_alone else (file.parent, *flags[file]), []).append(file)
    largest_first = [(unit, flags[unit[0]]) for unit in sorted(units.values(), key=len, reverse=True)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(*unit), largest_first))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean, with {len(files)} files")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
