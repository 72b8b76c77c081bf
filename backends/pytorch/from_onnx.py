"""Turns a prepared ONNX model into a snapshot, for one set of shapes."""

import onnx
import onnx2torch
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import replace_auto_pad, require_plain_tensors, shapes_in
from bakeoff.sdk.pytorch.snapshot import PROGRAM, flatten_result
from bakeoff.sources import description


def convert(step: Step) -> Made:
    model = onnx.shape_inference.infer_shapes(onnx.load(step.source), data_prop=True)
    require_plain_tensors(model, "onnx2torch")
    outputs = [description.tensor(output.name, "float32", None) for output in model.graph.output]
    _spell_out(model.graph)
    module = onnx2torch.convert(model).eval()

    # Preparation may have made some inputs constant. The module still takes them all.
    places = [[spec.name for spec in step.inputs].index(entry.name) for entry in model.graph.input]
    inputs = tuple(
        torch.rand([size or 0 for size in spec.shape]).to(getattr(torch, spec.dtype)) for spec in step.inputs
    )

    def call(*tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        return flatten_result(module(*(tensors[place] for place in places)))

    # onnx2torch reads shapes and axes out of tensors, which torch.export refuses. Recording one real call
    # freezes them, and with them any branch on the data; the agreement check uses other inputs.
    with torch.no_grad():
        recorded = make_fx(call, pre_dispatch=True, _error_on_data_dependent_ops=False)(*inputs)
        recorded.graph.eliminate_dead_code()
        recorded.recompile()
        torch.export.save(torch.export.export(recorded, inputs), step.folder / PROGRAM)
    description.write(step.folder, [], outputs)
    return Made(
        PROGRAM,
        ["ran the graph that onnx2torch made, which may differ in speed from the model's own PyTorch code"],
    )


def _spell_out(graph: onnx.GraphProto) -> None:
    """Rewrites what onnx2torch lacks or gets wrong in terms that it has."""
    shapes = shapes_in(graph)
    for node in graph.node:
        if node.op_type == "GlobalMaxPool":
            node.op_type = "ReduceMax"
            node.attribute.append(
                onnx.helper.make_attribute("axes", list(range(2, len(shapes[node.input[0]]))))
            )
        if node.op_type in ("Conv", "MaxPool", "AveragePool"):
            replace_auto_pad(node, shapes)
    # It loses outputs that come from one node, or straight from an input.
    for index, output in enumerate(graph.output):
        graph.node.append(onnx.helper.make_node("Identity", [output.name], [f"bakeoff_output_{index}"]))
        output.name = f"bakeoff_output_{index}"
