"""Quantises a prepared ONNX model with ONNX Runtime's own tools."""

import collections
import tempfile
from pathlib import Path

import onnx
from onnxruntime import quantization
from sessions import operators_of

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import MAX_INLINE_BYTES, graphs_of, products_as_matmuls, save
from bakeoff.sdk.onnx.samples import SampleReader
from bakeoff.sdk.onnx.work import multiplications
from bakeoff.sources.layers import onnx_layers
from bakeoff.sources.operators import SEVEN_BITS, census, role_of, saturates_in_int8

# Its dynamic convolutions are slower than float ones.
_DYNAMIC_OPERATORS = ["MatMul", "Gemm", "Attention", "LSTM", "Gather"]
RANGES_FILE = "least-error-ranges.json"
# ONNX Runtime moves a dequantisation past these.
_DEQUANTISED_BY = {"DequantizeLinear", "MaxPool", "Reshape", "Transpose", "Squeeze", "Unsqueeze", "Slice"}
_NOTES = {
    "static": "is quantised statically, in QDQ form",
    "dynamic": "is quantised dynamically, so an answer can depend on the rest of its batch",
    "weights": "has only the weights of its matrix products stored in int8, in blocks of 32",
}


def convert(step: Step) -> Made:
    model = onnx.load(step.source)
    if step.options["quantised"] == "yes":
        name = save(model, step.folder)
        return Made(name, facts=census(operators_of(step, step.folder / name), "int8"))
    layers = onnx_layers(model.graph)
    if not any(_is_weighted(node.op_type) for part in graphs_of(model.graph) for node in part.node):
        raise NotImplementedError("the model has no convolution or matrix product to quantise")
    method, kept = method_for(step, model.graph), layers.kept(step.options)
    facts = {"quantisation": method} | layers.facts(multiplications(model, step.inputs))
    file = step.folder / "model.onnx"
    reduced = method != "weights" and saturates_in_int8(step.options)
    _flatten_biases(model.graph)
    if method == "weights":
        _quantise_weights(model, kept, step.folder)
    else:
        _quantise_arithmetic(step, model, method, kept, reduced)

    operators = operators_of(step, file)
    layers.require_kept(step.options, operators, "int8")
    facts |= census(operators, "int8", has_weights=method == "weights")
    if method == "static":
        facts["calibrated"] = "yes"
    return Made(file.name, [_NOTES[method]] + [SEVEN_BITS] * reduced, facts)


def method_for(step: Step, graph: onnx.GraphProto) -> str:
    """`auto` follows the advice of ONNX Runtime's documentation."""
    if step.options["quantize"] != "auto":
        return step.options["quantize"]
    ops = {node.op_type for part in graphs_of(graph) for node in part.node}
    is_of_sequences = "LSTM" in ops or (bool(ops & {"GRU", "Gather", "Attention"}) and "Conv" not in ops)
    return "dynamic" if is_of_sequences else "static"


def _quantise_arithmetic(
    step: Step, model: onnx.ModelProto, method: str, kept: list[str], reduced: bool
) -> None:
    work = Path(tempfile.mkdtemp())
    source, file = work / save(model, work), step.folder / "model.onnx"
    settings = {
        "per_channel": True,
        "reduce_range": reduced,
        "weight_type": quantization.QuantType.QInt8,
        "nodes_to_exclude": kept,
        "use_external_data_format": model.ByteSize() > MAX_INLINE_BYTES,
    }
    if method == "dynamic":
        # Types cannot be inferred through fused operators.
        extras = {"EnableSubgraph": True, "DefaultTensorType": onnx.TensorProto.FLOAT}
        quantization.quantize_dynamic(source, file, _DYNAMIC_OPERATORS, extra_options=extras, **settings)
        return
    # With its default of signed activations, x86 leaves in float every operator whose input is shared.
    settings["activation_type"] = quantization.QuantType.QUInt8
    settings["nodes_to_exclude"] = kept + [node.name for node in tail_of(model.graph)]
    if (ranges := step.source.with_name(RANGES_FILE)).exists():
        settings["calibration_cache_path"] = ranges
    quantization.quantize_static(source, file, SampleReader(step, model.graph), **settings)
    if kept:
        _shield(file, set(kept))


def _shield(file: Path, kept: set[str]) -> None:
    """As it loads a model, ONNX Runtime quantises any layer that lies between two quantised tensors.

    A sum of one term hides the first of those tensors from it, whatever options the session has.
    """
    model = onnx.load(file, load_external_data=False)
    makers = {name: node.op_type for node in model.graph.node for name in node.output}
    for place, node in reversed(list(enumerate(model.graph.node))):
        is_exposed = (
            node.op_type in ("Conv", "ConvTranspose", "Gemm") and makers.get(node.input[0]) in _DEQUANTISED_BY
        )
        if node.name in kept and is_exposed:
            name = f"{node.name}/float_input"
            shield = onnx.helper.make_node("Sum", [node.input[0]], [name], name)
            node.input[0] = name
            model.graph.node.insert(place, shield)
    onnx.save(model, file)


def _quantise_weights(model: onnx.ModelProto, kept: list[str], folder: Path) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    products_as_matmuls(model.graph)
    # At this level its kernels quantise each block of the input as they go.
    quantiser = MatMulNBitsQuantizer(
        model, bits=8, block_size=32, is_symmetric=True, accuracy_level=4, nodes_to_exclude=kept
    )
    quantiser.process()
    if all(node.op_type != "MatMulNBits" for node in quantiser.model.model.graph.node):
        raise NotImplementedError("the model has no matrix product with stored weights")
    save(quantiser.model.model, folder)


def tail_of(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """The nodes after the last weights. They cost little, and put scores and boxes into one tensor."""
    needed: set[str] = set()
    tail = []
    for node in reversed(graph.node):
        if _is_weighted(node.op_type) or not needed.isdisjoint(node.output):
            needed.update(node.input)
        else:
            tail.append(node)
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
