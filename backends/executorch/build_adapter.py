"""Compiles adapter.cpp against the installed package's headers and libraries."""

import importlib.metadata
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import bakeoff
from bakeoff.backend import Made, Step

LIBRARIES = [
    "executorch",
    "executorch_threadpool",
    "executorch_kernels_optimized",
    "executorch_backend_xnnpack",
]


def package_folder() -> Path:
    return Path(str(importlib.metadata.distribution("executorch").locate_file("executorch")))


def compile_flags() -> list[str]:
    """The package's pkg-config file has the definitions that its libraries were built with."""
    package = package_folder()
    files = list(package.glob("lib/pkgconfig/*.pc"))
    if not files:
        raise ImportError("this executorch package ships no C++ runtime; run: pip install 'executorch>=1.6'")
    cflags = next(line for line in files[0].read_text().splitlines() if line.startswith("Cflags:")).split()[
        1:
    ]
    flags = [
        flag.replace("-I", "-isystem", 1).replace("${includedir}", str(package / "include"))
        for flag in cflags
    ]
    return ["-std=c++17", f"-I{Path(bakeoff.__file__).parent / 'include'}", *flags]


def convert(step: Step) -> Made:
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    if shutil.which(compiler[0]) is None:
        raise ImportError(f"there is no C++ compiler ({compiler[0]}); run: sudo apt-get install g++")
    libraries = package_folder() / "lib"
    command = [
        *compiler, *compile_flags(), "-O2", "-shared", "-fPIC", str(Path(__file__).with_name("adapter.cpp")),
        "-o", str(step.folder / "adapter.so"),
        f"-L{libraries}", "-Xlinker", "-rpath", "-Xlinker", str(libraries),
        # Kernels and delegates register themselves when loaded, so nothing refers to them.
        "-Wl,--no-as-needed", *(f"-l{name}" for name in LIBRARIES),
    ]  # fmt: skip
    print(shlex.join(command))
    if subprocess.run(command, check=False).returncode != 0:
        raise RuntimeError("the compiler failed; its messages are in the log")
    return Made("adapter.so")
