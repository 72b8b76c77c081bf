"""Describes the forward method of a .pte file."""

import collections
import shutil
from typing import Any

from executorch.exir import schema
from executorch.exir._serialize._program import deserialize_pte_binary
from flatbuffers.table import Table

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description

_DTYPES = {
    "BYTE": "uint8", "CHAR": "int8", "SHORT": "int16", "INT": "int32", "LONG": "int64",
    "HALF": "float16", "FLOAT": "float32", "DOUBLE": "float64",
}  # fmt: skip
_XNN_QUANTISED_TENSOR = 2


def convert(step: Step) -> Made:
    data = step.source.read_bytes()
    if data[4:6] != b"ET":
        raise SourceError("it is not an ExecuTorch program")
    try:
        program = deserialize_pte_binary(data).program
    except Exception as error:
        raise SourceError("the file is cut off or damaged") from error
    plans = {plan.name: plan for plan in program.execution_plan}
    if "forward" not in plans:
        raise SourceError(f"it has no method forward, only: {', '.join(plans)}")
    plan = plans["forward"]
    shutil.copyfile(step.source, step.folder / "model.pte")

    calls = [instruction.instr_args for chain in plan.chains for instruction in chain.instructions]
    kernels = [plan.operators[call.op_index].name for call in calls if isinstance(call, schema.KernelCall)]
    delegates = [
        plan.delegates[call.delegate_index].id for call in calls if isinstance(call, schema.DelegateCall)
    ]
    description.write(
        step.folder,
        [_tensor(f"input_{place}", plan.values[index].val) for place, index in enumerate(plan.inputs)],
        [_tensor(f"output_{place}", plan.values[index].val) for place, index in enumerate(plan.outputs)],
        quantised=any(name.startswith("quantized") for name in kernels)
        or any(_has_quantised_values(blob.data) for blob in program.backend_delegate_data),
        operators=collections.Counter(kernels + delegates),
    )
    # A delegate's blob does not say how many operators went into it.
    delegated = f"{len(delegates)} of the program's {len(delegates) + len(kernels)} calls go to a delegate"
    return Made("model.pte", [f"{delegated}; left over: {', '.join(sorted(set(kernels))) or 'nothing'}."])


def _has_quantised_values(blob: bytes) -> bool:
    """Of XNNPACK's delegate. The offsets are those of XNNGraph.xvalues and XValue's union in its schema."""
    if blob[4:8] != b"XH00":
        return False
    start = int.from_bytes(blob[10:14], "little")
    graph = Table(blob, start + int.from_bytes(blob[start : start + 4], "little"))
    values = graph.Offset(8)
    for index in range(graph.VectorLen(values) if values else 0):
        value = Table(blob, graph.Indirect(graph.Vector(values) + 4 * index))
        if blob[value.Pos + value.Offset(4)] == _XNN_QUANTISED_TENSOR:
            return True
    return False


def _tensor(name: str, value: Any) -> description.Tensor:
    if not isinstance(value, schema.Tensor):
        raise SourceError(f"its {name} is of type {type(value).__name__}; only tensors can be passed")
    dtype = _DTYPES.get(value.scalar_type.name, value.scalar_type.name.lower())
    # The file gives the upper bounds of a dynamic tensor, and not which axes may shrink.
    is_static = value.shape_dynamism == schema.TensorShapeDynamism.STATIC
    return description.tensor(name, dtype, value.sizes if is_static else [None, *value.sizes[1:]])
