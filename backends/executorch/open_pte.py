"""Describes the forward method of a .pte file."""

import collections
import shutil
from typing import Any

from executorch.exir import schema
from executorch.exir._serialize._program import deserialize_pte_binary

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description

_DTYPES = {
    "BYTE": "uint8", "CHAR": "int8", "SHORT": "int16", "INT": "int32", "LONG": "int64",
    "HALF": "float16", "FLOAT": "float32", "DOUBLE": "float64",
}  # fmt: skip


def convert(step: Step) -> Made:
    data = step.source.read_bytes()
    if data[4:6] != b"ET":
        raise SourceError("it is not an ExecuTorch program")
    try:
        plans = {plan.name: plan for plan in deserialize_pte_binary(data).program.execution_plan}
    except Exception as error:
        raise SourceError("the file is cut off or damaged") from error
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
        operators=collections.Counter(kernels + delegates),
    )
    # A delegate's blob does not say how many operators went into it.
    delegated = f"{len(delegates)} of the program's {len(delegates) + len(kernels)} calls go to a delegate"
    return Made("model.pte", [f"{delegated}; left over: {', '.join(sorted(set(kernels))) or 'nothing'}."])


def _tensor(name: str, value: Any) -> description.Tensor:
    if not isinstance(value, schema.Tensor):
        raise SourceError(f"its {name} is of type {type(value).__name__}; only tensors can be passed")
    dtype = _DTYPES.get(value.scalar_type.name, value.scalar_type.name.lower())
    # The file gives the upper bounds of a dynamic tensor, and not which axes may shrink.
    is_static = value.shape_dynamism == schema.TensorShapeDynamism.STATIC
    return description.tensor(name, dtype, value.sizes if is_static else [None, *value.sizes[1:]])
