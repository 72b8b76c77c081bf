"""Compiles a native adapter against an installed package, for a runtime that has no stable ABI."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bakeoff.backend import Made


def compile_adapter(
    source: Path, folder: Path, flags: Sequence[str], library_folder: Path, libraries: Sequence[str]
) -> Made:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    if shutil.which(compiler[0]) is None:
        raise ImportError(
            f"there is no C++ compiler ({compiler[0]}); run: sudo apt-get install g++, or use host=python"
        )
    command = [
        *compiler, *flags, "-O2", "-shared", "-fPIC", str(source), "-o", str(folder / "adapter.so"),
        f"-L{library_folder}", "-Xlinker", "-rpath", "-Xlinker", str(library_folder),
        # Kernels and delegates register themselves when loaded, so nothing refers to them.
        "-Wl,--no-as-needed", *(f"-l{name}" for name in libraries),
    ]  # fmt: skip
    print(shlex.join(command))
    if subprocess.run(command, check=False).returncode != 0:
        raise RuntimeError("the compiler failed; its messages are in the log")
    return Made("adapter.so")
