"""Reads PyTorch's profiler, for the backends that run its operators."""

import collections
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from bakeoff.backend import InputSpec
from bakeoff.sdk.pytorch.autocast import NARROW, Autocast
from bakeoff.sdk.pytorch.snapshot import Snapshot
from bakeoff.sources.operators import Operator, census, profiling_turns, role_of

_PRECISIONS = {"float": "fp32", "c10::Half": "fp16", "c10::BFloat16": "bf16"}


def operators_in(call: Callable[[], object], *, repeat: bool) -> list[Operator]:
    """The outermost operators, each with the time of those that it calls. Autocast's casts stand apart."""
    for _ in range(3 if repeat else 0):  # TorchScript optimises during its first calls.
        call()
    with torch.profiler.profile(
        activities=[torch.profiler.ProfilerActivity.CPU], record_shapes=True
    ) as profile:
        for _ in profiling_turns(most=30) if repeat else [0]:
            with torch.profiler.record_function("call"):
                call()

    # PyTorch 2.11 has the inputs' types only in its raw events.
    raw: Any = profile.profiler
    dtypes = {
        event.correlation_id(): event.dtypes() for event in raw.kineto_results.events() if event.dtypes()
    }
    operators: dict[str, Operator] = {}
    for whole in profile.events():
        if whole.name != "call":
            continue
        counts: collections.Counter[str] = collections.Counter()
        for event in _outermost(whole):
            op = event.name.rpartition("::")[2]
            counts[op] += 1
            name = f"{op} #{counts[op]}"
            precision = _PRECISIONS.get(next(iter(dtypes.get(event.id, [])), ""), "")
            operators.setdefault(
                name, Operator(name, op, precision, "other" if op in _VIEWS else role_of(op))
            ).seconds.append(event.cpu_time_total / 1e6)
    return list(operators.values())


# They change no memory.
_VIEWS = ("transpose", "permute")


def _outermost(event: Any) -> Iterator[Any]:
    for child in event.cpu_children:
        # Autocast casts the arguments, and then calls the operator again.
        is_wrapper = "::" not in child.name or any(inner.name == child.name for inner in child.cpu_children)
        if is_wrapper:
            yield from _outermost(child)
        else:
            yield child


def lowered_facts(snapshot: Snapshot, specs: Sequence[InputSpec], precision: str) -> dict[str, str]:
    """Says which operators autocast lowers. It is empty for a precision that needs no casts."""
    if precision not in NARROW:
        return {}
    module, inputs = Autocast(snapshot, precision), snapshot.inputs_for(specs)
    with torch.no_grad():
        return census(operators_in(lambda: module(*inputs), repeat=False), precision)
