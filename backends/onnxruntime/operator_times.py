"""Times each node of the optimised graph with ONNX Runtime's profiler."""

from sessions import operators_in, options_for, profiled_calls

from bakeoff.backend import Made, Step
from bakeoff.sources.operators import write_profile


def convert(step: Step) -> Made:
    options = options_for(step.options["optimize"], int(step.options["threads"]))
    calls = profiled_calls(step, step.source, options, repeat=True)
    return write_profile(step.folder, operators_in(calls[len(calls) // 4 :]))
