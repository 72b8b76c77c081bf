"""Exports a snapshot as MLIR with iree-turbine, for one set of shapes."""

from iree.turbine import aot

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import Snapshot, export_program


def convert(step: Step) -> Made:
    # It decomposes a module by itself, but not a program; and it mistypes operators that work in place.
    program = export_program(Snapshot(step.source), step.inputs)
    program = program.run_decompositions(aot.decompositions.current_aot_decompositions())
    aot.export(program).save_mlir(step.folder / "model.mlirbc")
    return Made("model.mlirbc")
