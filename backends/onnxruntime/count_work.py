"""Counts an ONNX model's arithmetic and bytes from the shapes that one unoptimised call has."""

import json
import math

import onnx
from sessions import Event, options_for, profiled_calls

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import graphs_of

_WEIGHTS_AT = {"Conv": 1, "ConvInteger": 1, "QLinearConv": 3}


def convert(step: Step) -> Made:
    options = options_for("none")
    options.add_session_config_entry(
        "session.disable_prepacking", "1"
    )  # Or weights' shapes are not reported.
    (events,) = profiled_calls(step, step.source, options, repeat=False)
    graph = onnx.load(step.source, format="protobuf", load_external_data=False).graph
    inputs = sum(array.nbytes for array in next(step.calls()))
    work = {
        "flops": sum(2 * _multiplications(event["args"]) for event in events),
        "bytes": inputs + _bytes(graph, events),
    }
    (step.folder / "work.json").write_text(json.dumps(work))
    return Made("work.json")


def _multiplications(details: Event) -> int:
    op = details["op_name"]
    inputs, outputs = (
        [shape for entry in details[side] for shape in entry.values()]
        for side in ("input_type_shape", "output_type_shape")
    )
    if not outputs or not math.prod(outputs[0]):
        return 0
    count = 0
    if op in _WEIGHTS_AT:
        count = math.prod(outputs[0]) * math.prod(inputs[_WEIGHTS_AT[op]][1:])
    elif op == "ConvTranspose":
        count = math.prod(inputs[0]) * math.prod(inputs[1][1:])
    elif op == "Gemm":
        count = math.prod(inputs[0]) * outputs[0][1]
    elif op in ("MatMul", "MatMulInteger", "QLinearMatMul"):
        count = math.prod(outputs[0]) * inputs[0][-1]
    elif op in ("LSTM", "GRU", "RNN"):
        count = math.prod(inputs[0][:2]) * (math.prod(inputs[1]) + math.prod(inputs[2]))
    return int(count)


def _bytes(graph: onnx.GraphProto, events: list[Event]) -> int:
    """Of the weights and the outputs. A table that is only looked up counts by the rows that are read."""
    nodes = [node for part in graphs_of(graph) for node in part.node]
    read = {name for node in nodes for name in node.input[node.op_type == "Gather" :]}
    weights = {each.name: each for part in graphs_of(graph) for each in part.initializer}
    weights |= {
        node.output[0]: node.attribute[0].t
        for node in nodes
        if node.op_type == "Constant" and node.attribute[0].HasField("t")
    }
    written = {
        event["name"].removesuffix("_kernel_time"): int(event["args"]["output_size"]) for event in events
    }
    outputs = {entry.name for entry in graph.output}
    return sum(
        math.prod(each.dims) * onnx.helper.tensor_dtype_to_np_dtype(each.data_type).itemsize
        for name, each in weights.items()
        if name in read
    ) + sum(
        written.get(node.name, 0)
        for node in nodes
        if outputs & set(node.output) or (node.op_type == "Gather" and node.input[0] in weights.keys() - read)
    )
