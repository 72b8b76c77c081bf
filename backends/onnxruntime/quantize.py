"""Quantises a prepared ONNX model with ONNX Runtime's own tools."""

import collections
import tempfile
from pathlib import Path

import onnx
from onnxruntime import quantization
from sessions import census_of

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import MAX_INLINE_BYTES, graphs_of, save
from bakeoff.sdk.onnx.samples import SampleReader
from bakeoff.sources.layers import onnx_layers
from bakeoff.sources.operators import SEVEN_BITS, role_of, saturates_in_int8

# Its dynamic convolutions are slower than float ones.
_DYNAMIC_OPERATORS = ["MatMul", "Gemm", "Attention", "LSTM", "Gather"]


def convert(step: Step) -> Made:
    model = onnx.load(step.source)
    if step.options["quantised"] == "yes":
        name = save(model, step.folder)
        return Made(name, facts=census_of(step, step.folder / name, "int8"))
    layers = onnx_layers(model.graph)
    ops = {node.op_type for part in graphs_of(model.graph) for node in part.node}
    if not any(map(_is_weighted, ops)):
        raise NotImplementedError("the model has no convolution or matrix product to quantise")
    method = step.options["quantize"]
    if method == "auto":  # As its documentation advises.
        is_sequence_model = (
            bool(ops & {"LSTM", "GRU", "Gather", "Attention"}) and "Conv" not in ops
        ) or "LSTM" in ops
        method = "dynamic" if is_sequence_model else "static"

    _flatten_biases(model.graph)
    work = Path(tempfile.mkdtemp())
    source, file = work / save(model, work), step.folder / "model.onnx"
    reduced = saturates_in_int8(step.options)
    shared = {
        "per_channel": True,
        "reduce_range": reduced,
        "weight_type": quantization.QuantType.QInt8,
        "nodes_to_exclude": layers.kept(step.options),
        "use_external_data_format": model.ByteSize() > MAX_INLINE_BYTES,
    }
    if method == "static":
        # With its default of signed activations, x86 leaves in float every operator whose input is shared.
        unsigned = quantization.QuantType.QUInt8
        shared["nodes_to_exclude"] = [*layers.kept(step.options), *_tail_of(model.graph)]
        quantization.quantize_static(
            source, file, SampleReader(step, model.graph), activation_type=unsigned, **shared
        )
    else:
        # Types cannot be inferred through fused operators.
        extras = {"EnableSubgraph": True, "DefaultTensorType": onnx.TensorProto.FLOAT}
        quantization.quantize_dynamic(source, file, _DYNAMIC_OPERATORS, extra_options=extras, **shared)

    facts = census_of(step, file, "int8") | {"quantisation": method, "layers": layers.listed}
    notes = [
        "is quantised statically, in QDQ form"
        if method == "static"
        else "is quantised dynamically, so an answer can depend on the rest of its batch"
    ]
    return Made(
        file.name,
        notes + [SEVEN_BITS] * reduced,
        facts | ({"calibrated": "yes"} if method == "static" else {}),
    )


def _tail_of(graph: onnx.GraphProto) -> list[str]:
    """The nodes after the last weights. They cost little, and put scores and boxes into one tensor."""
    needed: set[str] = set()
    tail = []
    for node in reversed(graph.node):
        if _is_weighted(node.op_type) or not needed.isdisjoint(node.output):
            needed.update(node.input)
        else:
            tail.append(node.name)
    return tail


def _is_weighted(op: str) -> bool:
    return role_of(op) in ("convolution", "product")


def _flatten_biases(graph: onnx.GraphProto) -> None:
    """The quantiser fails on a Gemm whose bias is a row, which means the same as a vector."""
    uses = collections.defaultdict(set)
    for node in graph.node:
        for place, name in enumerate(node.input):
            uses[name].add((node.op_type, place))
    for weights in graph.initializer:
        if uses[weights.name] == {("Gemm", 2)} and len(weights.dims) == 2 and weights.dims[0] == 1:
            del weights.dims[0]
    graph.ClearField("value_info")
