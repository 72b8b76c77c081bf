"""Times each node of the compiled graph with OpenVINO's performance counters."""

from compiling import compile_model, feed_for, operators_of, read_model

from bakeoff.backend import Made, Step
from bakeoff.sources.operators import profiling_turns, write_profile


def convert(step: Step) -> Made:
    model = read_model(step.source, step.inputs)
    compiled = compile_model(model, step.options["precision"], int(step.options["threads"]), profiled=True)
    operators = {operator.name: operator for operator in operators_of(compiled)}
    request = compiled.create_infer_request()
    feed = feed_for(model, next(step.named_calls()))
    for _ in profiling_turns():
        request.infer(feed, share_inputs=True)
        # Each counter is the mean over the calls so far.
        for counter in request.profiling_info:
            if counter.node_name in operators:
                operators[counter.node_name].seconds.append(counter.real_time.total_seconds())
    for operator in operators.values():
        operator.seconds = operator.seconds[-1:]
    return write_profile(step.folder, list(operators.values()))
