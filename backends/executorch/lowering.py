"""Lowers an exported program to a .pte file, and tells what became of its operators."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools.backend_debug import get_delegation_info
from executorch.exir import to_edge_transform_and_lower

from bakeoff.backend import Made
from bakeoff.sources.operators import PRECISIONS, Operator, census


def lower(program: Any, folder: Path, *, delegate: bool, precision: str = "fp32") -> Made:
    edge = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()] if delegate else None)
    module = edge.exported_program().graph_module

    # getitem only unpacks a tuple.
    counts = get_delegation_info(module).delegation_by_operator
    operators = {name: count for name, count in counts.items() if name != "getitem"}
    delegated = sum(count.delegated for count in operators.values())
    total = delegated + sum(count.non_delegated for count in operators.values())
    left_over = ", ".join(sorted(name for name, count in operators.items() if count.non_delegated))
    notes = (
        [f"XNNPACK runs {delegated} of {total} operators; left over: {left_over}"]
        if delegate and left_over
        else []
    )
    facts = {"delegated": f"{delegated} of {total} operators"}
    if precision != "fp32":
        facts |= census(list(_operators_of(module, is_delegated=False)), precision)

    with (folder / "model.pte").open("wb") as file:
        edge.to_executorch().write_to_file(file)
    return Made("model.pte", notes, facts)


def op_of(node: torch.fx.Node) -> str:
    return (
        str(getattr(node.target, "__name__", node.target))
        .removeprefix("aten.")
        .removeprefix("quantized_decomposed.")
        .partition(".")[0]
    )


def _operators_of(module: Any, *, is_delegated: bool) -> Iterator[Operator]:
    for node in module.graph.nodes:
        if node.op == "get_attr" and hasattr(part := getattr(module, node.target), "original_module"):
            yield from _operators_of(part.original_module.graph_module, is_delegated=True)
        elif node.op == "call_function" and isinstance(value := node.meta.get("val"), torch.Tensor):
            # Only XNNPACK fuses an operator with the dequantising of its operands.
            operands = node.all_input_nodes[:2]
            is_int8 = (
                is_delegated and operands and all(op_of(each).startswith("dequantize") for each in operands)
            )
            yield Operator(
                node.name, op_of(node), "int8" if is_int8 else PRECISIONS.get(str(value.dtype)[6:], "")
            )
