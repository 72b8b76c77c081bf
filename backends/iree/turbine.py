"""Exports a snapshot as MLIR with iree-turbine, for one set of shapes."""

from iree.turbine import aot

from bakeoff.backend import Made, Step
from bakeoff.sources.pytorch import Snapshot, export_program


def convert(step: Step) -> Made:
    aot.export(export_program(Snapshot(step.source), step.inputs)).save_mlir(step.folder / "model.mlirbc")
    return Made("model.mlirbc")
