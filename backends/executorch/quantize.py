"""Quantises a snapshot with the XNNPACK quantiser, and lowers it for one set of shapes."""

import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from lowering import lower, op_of
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import Snapshot, export_program, from_numpy
from bakeoff.sources.layers import Layers


def convert(step: Step) -> Made:
    if step.options["kernels"] != "xnnpack":
        raise NotImplementedError("only XNNPACK computes in int8")
    module = export_program(Snapshot(step.source), step.inputs).module(check_guards=False)
    layers = Layers(
        (node.name, node.name, op_of(node), [each.name for each in node.all_input_nodes])
        for node in module.graph.nodes
        if node.op == "call_function"
    )
    kept = set(layers.kept(step.options))
    # XNNPACK widens to 16 bits before it multiplies, so its weights may have all 8 on any CPU.
    quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=True))
    quantizer.set_filter_function(lambda node: node.name not in kept)
    observed = prepare_pt2e(module, quantizer)
    with torch.no_grad():
        for call in step.calls():
            tensors = tuple(map(from_numpy, call))
            observed(*tensors)
        program = torch.export.export(convert_pt2e(observed), tensors)
    made = lower(program, step.folder, delegate=True, precision="int8")
    return Made(made.file, made.notes, made.facts | {"calibrated": "yes", "layers": layers.listed})
