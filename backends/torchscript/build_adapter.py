"""Compiles adapter.cpp against the installed package's LibTorch."""

import importlib.metadata
from pathlib import Path

from bakeoff import get_include
from bakeoff.backend import Made, Step
from bakeoff.sdk.native import compile_adapter


def package_folder() -> Path:
    return Path(str(importlib.metadata.distribution("torch").locate_file("torch")))


def compile_flags() -> list[str]:
    return ["-std=c++20", f"-I{get_include()}", f"-isystem{package_folder() / 'include'}"]


def convert(step: Step) -> Made:
    source = Path(__file__).with_name("adapter.cpp")
    return compile_adapter(
        source, step.folder, compile_flags(), package_folder() / "lib", ["torch_cpu", "c10"]
    )
