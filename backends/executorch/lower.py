"""Lowers a snapshot to a .pte file for one set of shapes."""

from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools.backend_debug import get_delegation_info
from executorch.exir import to_edge_transform_and_lower

from bakeoff.backend import Made, Step
from bakeoff.sources.pytorch import Snapshot, export_program


def convert(step: Step) -> Made:
    delegate = step.options["kernels"] == "xnnpack"
    program = export_program(Snapshot(step.source), step.inputs)
    edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()] if delegate else None)

    # getitem only unpacks a tuple.
    counts = get_delegation_info(edge.exported_program().graph_module).delegation_by_operator
    operators = {name: count for name, count in counts.items() if name != "getitem"}
    delegated = sum(count.delegated for count in operators.values())
    total = delegated + sum(count.non_delegated for count in operators.values())
    left_over = ", ".join(sorted(name for name, count in operators.items() if count.non_delegated))
    notes = (
        [f"XNNPACK runs {delegated} of {total} operators; left over: {left_over}"]
        if delegate and left_over
        else []
    )

    with (step.folder / "model.pte").open("wb") as file:
        edge.to_executorch().write_to_file(file)
    return Made("model.pte", notes, {"delegated": f"{delegated} of {total} operators"})
