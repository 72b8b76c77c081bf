"""Compiles a native adapter for a runtime that has no stable ABI, and checks what compilers need."""

import os
import shlex
import shutil
import subprocess
import sysconfig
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


def require_python_headers(tool: str) -> None:
    """The tool compiles a Python extension as it runs."""
    # Debian's own scheme points into /usr/local, and its headers are in /usr.
    if not Path(sysconfig.get_path("include", "posix_prefix"), "Python.h").exists():
        raise ImportError(f"{tool} needs Python's headers; run: sudo apt-get install python3-dev")
