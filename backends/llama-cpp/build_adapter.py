"""Compiles adapter.cpp against the llama.cpp that `bakeoff install` has built."""

from pathlib import Path

from bakeoff import get_include
from bakeoff.backend import Made, Step
from bakeoff.sdk.native import compile_adapter


def compile_flags(runtime: str) -> list[str]:
    return ["-std=c++20", f"-I{get_include()}", f"-isystem{Path(runtime).parents[1] / 'include'}"]


def convert(step: Step) -> Made:
    runtime = step.options["runtime"]
    source = Path(__file__).with_name("adapter.cpp")
    return compile_adapter(
        source, step.folder, compile_flags(runtime), Path(runtime).parent, ["llama", "ggml-base"]
    )
