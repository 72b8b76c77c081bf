"""Times each delegated part and each operator left over with ExecuTorch's event tracer."""

import collections
import tempfile
from pathlib import Path

import executorch.kernels.quantized  # noqa: F401  # It registers the operators that XNNPACK leaves over.
from executorch.devtools import Inspector
from executorch.devtools.inspector import TimeScale
from executorch.extension.pybindings import portable_lib

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import from_numpy
from bakeoff.sources.operators import Operator, profiling_turns, write_profile


def convert(step: Step) -> Made:
    portable_lib._unsafe_reset_threadpool(int(step.options["threads"]))
    module = portable_lib._load_for_executorch(str(step.source), enable_etdump=True)
    inputs = [from_numpy(array) for array in next(step.calls())]
    for _ in profiling_turns(most=30):
        module.forward(inputs)
    dump = Path(tempfile.mkdtemp()) / "etdump"
    module.write_etdump_result_to_file(str(dump))

    blocks = Inspector(str(dump), target_time_scale=TimeScale.S).event_blocks
    counts: collections.Counter[str] = collections.Counter()
    operators = []
    for event in (event for block in blocks for event in block.events if event.perf_data):
        op = (
            "XNNPACK"
            if event.name == "DELEGATE_CALL"
            else event.name.removeprefix("native_call_").partition(".")[0]
        )
        if event.name.startswith(("DELEGATE_CALL", "native_call_")):
            counts[op] += 1
            operators.append(
                Operator(
                    f"{op} #{counts[op]}",
                    op,
                    "",
                    "delegate" if op == "XNNPACK" else "",
                    seconds=list(event.perf_data.raw),
                    undelegated=op != "XNNPACK",
                )
            )
    if not operators:
        raise NotImplementedError("this build of ExecuTorch has no event tracer")
    return write_profile(step.folder, operators)
