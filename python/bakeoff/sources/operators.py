"""The common form of a runtime's profile, and what it shows to be in a lower precision."""

import itertools
import json
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bakeoff.backend import Made

# By the words in a runtime's name for an operator. The first that matches wins.
_ROLES = {
    "product": r"matmul|gemm|fullyconnected|innerproduct|(?<![a-z])linear$|addmm|b?mm$|einsum|lstm|gru|rnn"
    r"|attention|^mha$",
    "convert": r"quantize|^cast$|^convert$|^tocopy$|^to$",
    "convolution": r"conv",
    "reorder": r"reorder|transpose|permute|contiguous|dimorder",
}
_NOUNS = {"convolution": "convolution", "product": "matrix product"}

PRECISIONS = {"float32": "fp32", "float16": "fp16", "bfloat16": "bf16", "int8": "int8", "uint8": "int8"}
"""By NumPy's name for the type."""


def role_of(op: str) -> str:
    words = re.sub(r"[^a-z]", "", op.lower())
    return next((role for role, pattern in _ROLES.items() if re.search(pattern, words)), "other")


@dataclass
class Operator:
    """One node of the graph that the runtime executes."""

    name: str
    op: str
    precision: str
    """Of its arithmetic: one of PRECISIONS' values, or empty."""
    role: str = ""
    """One of "convolution", "product", "convert", "reorder", "delegate" and "other". Default: by `op`."""
    seconds: list[float] = field(default_factory=list)
    """For each profiled call."""
    undelegated: bool = False

    def __post_init__(self) -> None:
        self.role = self.role or role_of(self.op)


def profiling_turns(most: int = 200) -> Iterator[int]:
    """As many calls as fit in a second, and at least eight."""
    end = time.monotonic() + 1
    return itertools.takewhile(lambda turn: turn < 8 or time.monotonic() < end, range(most))


def write_profile(folder: Path, operators: Sequence[Operator]) -> Made:
    (folder / "profile.json").write_text(json.dumps([asdict(operator) for operator in operators]))
    return Made("profile.json")


def census(operators: Sequence[Operator], precision: str, *, has_weights: bool = False) -> dict[str, str]:
    """The facts "precision" and "computed". `has_weights` says that the file stores them in the precision.

    Raises NotImplementedError if nothing is in it.
    """
    working = [operator for operator in operators if operator.role not in ("convert", "reorder")]
    groups = {noun: [each for each in working if each.role == role] for role, noun in _NOUNS.items()}
    groups = {noun: group for noun, group in groups.items() if group} or {"operator": working}
    counts = {noun: sum(each.precision == precision for each in group) for noun, group in groups.items()}
    if any(counts.values()):
        parts = [
            f"{counts[noun]} of {len(group)} {noun}{'s' * (len(group) > 1)}" for noun, group in groups.items()
        ]
        return {"precision": precision, "computed": f"{' and '.join(parts)} in {precision}"}
    if has_weights:
        return {"precision": "fp32", "computed": f"{precision} weights, fp32 arithmetic"}
    raise NotImplementedError(
        f"the runtime computes no {' or '.join(groups) or 'operator'} of this model in {precision} here"
    )


def saturates_in_int8(options: dict[str, str]) -> bool:
    """Without VNNI, x86 adds two products of 8 bits in 16, which overflows unless weights have only 7."""
    sets = options["instruction-sets"].split()
    return "sse4_2" in sets and not {"avx_vnni", "avx512_vnni", "amx_int8"} & set(sets)


# An ONNX model has this key in its metadata once its weights have been rounded and its biases corrected.
ROUNDED = "bakeoff.rounded"
SEVEN_BITS = "has 7-bit weights, because 8 bits can overflow on a CPU without VNNI"
