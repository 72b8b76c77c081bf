"""Runs an ONNX model with its inner tensors made outputs."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from sessions import feed_for, open_session, options_for

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import load, save
from bakeoff.sources.traces import Tensor, write_trace


def convert(step: Step) -> Made:
    if step.source.suffix == ".ort":
        raise NotImplementedError("the graph of an .ort file cannot be edited")
    model = load(step.source)
    outputs = [entry.name for entry in model.graph.output]
    tensors, scales = _inner_tensors(model.graph)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tensors if name not in outputs)
    work = Path(tempfile.mkdtemp())
    alone, opened = (
        open_session(file, options_for(step.options["optimize"]))
        for file in (step.source, work / save(model, work))
    )
    plain, exposed = [], []
    for call in step.named_calls():
        plain += alone.run(outputs, feed_for(alone, call))
        names = list(dict.fromkeys([*outputs, *tensors]))
        values = dict(zip(names, opened.run(names, feed_for(opened, call)), strict=True))
        exposed += [values[name] for name in outputs]
        for name, tensor in tensors.items():
            scale, zero = scales.get(name, (None, None))
            tensor.add(values[name] if scale is None else (values[name].astype(np.float32) - zero) * scale)
    return write_trace(step.folder, list(tensors.values()), plain, exposed)


def _inner_tensors(graph: onnx.GraphProto) -> tuple[dict[str, Tensor], dict[str, tuple[Any, Any]]]:
    """What to fetch, and the scale and zero point of those that are quantised.

    Fetching the float on either side of a quantised operator would keep the runtime from fusing it, so the
    integers are fetched, and go by the float's name.
    """
    weights = {each.name: each for each in graph.initializer}
    varying = {entry.name for entry in graph.input} - set(weights)
    quantised = {node.input[0] for node in graph.node if node.op_type == "QuantizeLinear"}
    makers = {name: node for node in graph.node for name in node.output}
    tensors, scales = {}, {}
    for node in graph.node:
        has_subgraph = any(attribute.HasField("g") for attribute in node.attribute)
        if not has_subgraph and varying.isdisjoint(node.input):
            continue
        varying.update(node.output)
        if node.op_type == "QuantizeLinear":
            known = [onnx.numpy_helper.to_array(weights[name]) for name in node.input[1:] if name in weights]
            if len(known) == len(node.input) - 1 and known[0].size == 1:
                maker = makers.get(node.input[0], node)
                name = node.input[0].removesuffix("_QuantizeLinear_Input")
                tensors[node.output[0]] = Tensor([name], maker.name or name, maker.op_type, list(maker.input))
                scales[node.output[0]] = known[0], float(known[1].item()) if len(known) > 1 else 0.0
        elif node.op_type != "DequantizeLinear":
            for name in node.output:
                if name and name not in quantised:
                    tensors[name] = Tensor([name], node.name or name, node.op_type, list(node.input))
    return tensors, scales
