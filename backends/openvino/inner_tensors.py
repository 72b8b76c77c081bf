"""Runs a model with its named inner tensors made outputs."""

from compiling import compile_model, feed_for, read_model

from bakeoff.backend import Made, Step
from bakeoff.sources.traces import Tensor, write_trace


def convert(step: Step) -> Made:
    model = read_model(step.source, step.inputs)
    alone = compile_model(model, step.options["precision"])
    count = len(model.outputs)

    # For each output of a node that depends on the inputs, the names of the nearest tensors that have one.
    sources: dict[tuple[str, int], list[str]] = {}
    tensors = []
    for node in model.get_ordered_ops():
        before = [
            sources[key]
            for port in node.input_values()
            if (key := (port.get_node().name, port.get_index())) in sources
        ]
        if node.get_type_name() == "Result" or not (before or node.get_type_name() == "Parameter"):
            continue
        inputs = list(dict.fromkeys(name for names in before for name in names))
        for port in node.outputs():
            names = sorted(port.get_names())
            sources[node.name, port.get_index()] = names[:1] or inputs
            if names and before and port.get_element_type().is_real():
                tensors.append(Tensor(names, node.get_friendly_name(), node.get_type_name(), inputs))
    model.add_outputs([tensor.names[0] for tensor in tensors])
    opened = compile_model(model, step.options["precision"])

    plain, exposed = [], []
    for call in step.named_calls():
        plain += alone(feed_for(model, call)).to_tuple()
        values = opened(feed_for(model, call))
        exposed += [values[index] for index in range(count)]
        for tensor in tensors:
            tensor.add(values[tensor.names[0]])
    return write_trace(step.folder, tensors, plain, exposed)
