"""Edits of an ONNX model that conversion steps share."""

import collections
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx

from bakeoff.backend import InputSpec

# Protobuf cannot write a message of 2 GiB.
MAX_INLINE_BYTES = 1 << 30


def load(path: Path) -> onnx.ModelProto:
    """With the bodies of its local functions in place of their calls, which most tools cannot see into."""
    model = onnx.load(path, format="protobuf")
    if not model.functions:
        return model
    from onnx import inliner  # The onnx that MXNet's exporter needs is too old to have it.

    return inliner.inline_local_functions(model, convert_version=True)


def graphs_of(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            for inner in [attribute.g] if attribute.HasField("g") else attribute.graphs:
                yield from graphs_of(inner)


def pin_shapes(model: onnx.ModelProto, inputs: Sequence[InputSpec]) -> None:
    """Leaves the open axes as they are. Also drops weights from the inputs, where old exporters put them."""
    shapes = {spec.name: spec.open_shape for spec in inputs}
    for entry in list(model.graph.input):
        if entry.name not in shapes:
            model.graph.input.remove(entry)
            model.ir_version = max(model.ir_version, 4)
        elif entry.type.HasField("tensor_type"):
            declared = entry.type.tensor_type.shape.dim
            dimensions = [
                declared[axis]
                if size is None and axis < len(declared)
                else onnx.TensorShapeProto.Dimension(dim_value=size)
                for axis, size in enumerate(shapes[entry.name])
            ]
            entry.type.tensor_type.shape.CopyFrom(onnx.TensorShapeProto(dim=dimensions))
    for graph in graphs_of(model.graph):
        graph.ClearField("value_info")
        for output in graph.output:
            if output.type.HasField("tensor_type") and output.name not in shapes:
                output.type.tensor_type.ClearField("shape")


def save(model: onnx.ModelProto, folder: Path) -> str:
    large = sum(len(weights.raw_data) for weights in model.graph.initializer) > MAX_INLINE_BYTES
    onnx.save(model, folder / "model.onnx", save_as_external_data=large, location="weights.bin")
    return "model.onnx"


def rename_interface(model: onnx.ModelProto, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """Names the graph's inputs and outputs, by position. Weights must not be listed among the inputs."""
    graph = model.graph
    renamed = {entry.name: name for entry, name in zip(graph.input, inputs, strict=True)}
    # A tensor that is two outputs, or an input too, keeps its first name, and is copied to the others.
    copies = []
    for entry, name in zip(graph.output, outputs, strict=True):
        if renamed.setdefault(entry.name, name) != name:
            copies.append(onnx.helper.make_node("Identity", [renamed[entry.name]], [name]))
    taken = {*inputs, *outputs}

    def new(name: str) -> str:
        return renamed.get(name, f"{name}/inner" if name in taken else name)

    for part in graphs_of(graph):
        for named in (*part.input, *part.output, *part.value_info, *part.initializer):
            named.name = new(named.name)
        for node in part.node:
            node.input[:] = map(new, list(node.input))
            node.output[:] = map(new, list(node.output))
    graph.node.extend(copies)
    for entry, name in zip(graph.output, outputs, strict=True):
        entry.name = name


def require_plain_tensors(model: onnx.ModelProto, converter: str) -> None:
    """For a converter that knows only ONNX's main operator set, and tensors of numbers."""
    foreign = {
        f"{node.domain}.{node.op_type}"
        for part in graphs_of(model.graph)
        for node in part.node
        if node.domain == "ai.onnx.ml"
    }
    if foreign:
        raise NotImplementedError(f"{converter} has no {', '.join(sorted(foreign))}")
    for entry in (*model.graph.input, *model.graph.output):
        if (
            not entry.type.HasField("tensor_type")
            or entry.type.tensor_type.elem_type == onnx.TensorProto.STRING
        ):
            raise NotImplementedError(
                f'{converter} passes only tensors of numbers, and "{entry.name}" is not one'
            )


def shapes_in(graph: onnx.GraphProto) -> dict[str, list[int]]:
    """As far as the graph states them. An open size is 0."""
    return {
        entry.name: [size.dim_value for size in entry.type.tensor_type.shape.dim]
        for entry in (*graph.input, *graph.value_info, *graph.output)
    } | {weights.name: list(weights.dims) for weights in graph.initializer}


def replace_auto_pad(node: onnx.NodeProto, shapes: dict[str, list[int]]) -> None:
    settings = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    mode = settings.pop("auto_pad", b"NOTSET")
    if mode.startswith(b"SAME"):
        kernel = settings.get("kernel_shape") or shapes[node.input[1]][2:]
        ones = [1] * len(kernel)
        axes = zip(
            shapes[node.input[0]][2:],
            kernel,
            settings.get("strides", ones),
            settings.get("dilations", ones),
            strict=True,
        )
        totals = [
            max(0, (math.ceil(size / stride) - 1) * stride + (width - 1) * gap + 1 - size)
            for size, width, stride, gap in axes
        ]
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        settings["pads"] = less + more if mode == b"SAME_UPPER" else more + less
    node.ClearField("attribute")
    node.attribute.extend(onnx.helper.make_attribute(name, value) for name, value in settings.items())


def products_as_matmuls(graph: onnx.GraphProto) -> None:
    """Rewrites each plain Gemm whose weights are stored and its own as a MatMul and an Add."""
    stored = {weights.name: weights for weights in graph.initializer}
    uses = collections.Counter(name for part in graphs_of(graph) for node in part.node for name in node.input)
    for place, node in reversed(list(enumerate(graph.node))):
        if node.op_type != "Gemm" or node.input[1] not in stored or uses[node.input[1]] > 1:
            continue
        settings = {
            attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute
        }
        if settings.get("transA") or settings.get("alpha", 1) != 1 or settings.get("beta", 1) != 1:
            continue
        if settings.get("transB"):
            weights = stored[node.input[1]]
            weights.CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights).T, weights.name)
            )
        node.op_type = "MatMul"
        node.ClearField("attribute")
        if len(node.input) > 2 and (bias := node.input.pop()):
            result, node.output[0] = node.output[0], f"{node.output[0]}/product"
            graph.node.insert(place + 1, onnx.helper.make_node("Add", [node.output[0], bias], [result]))
