"""Compiles a preprocessed file of C++ functions."""

from native_units import run_compiler

from bakeoff.backend import Made, Step


def convert(step: Step) -> Made:
    run_compiler(step.options["flags"], "-shared", step.source, "-o", step.folder / "functions.so")
    return Made("functions.so")
