"""Compiles adapter.cpp against the installed package's headers and libraries."""

import importlib.metadata
from pathlib import Path

from bakeoff import get_include
from bakeoff.backend import Made, Step
from bakeoff.sdk.native import compile_adapter

LIBRARIES = [
    "executorch",
    "executorch_threadpool",
    "executorch_kernels_optimized",
    "executorch_kernels_quantized",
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
    return ["-std=c++17", f"-I{get_include()}", *flags]


def convert(step: Step) -> Made:
    source = Path(__file__).with_name("adapter.cpp")
    return compile_adapter(source, step.folder, compile_flags(), package_folder() / "lib", LIBRARIES)
