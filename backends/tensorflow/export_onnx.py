"""Exports a TensorFlow model with tf2onnx."""

import onnx
import tf2onnx
from flat_model import FlatModel

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import graphs_of, rename_interface, save


def convert(step: Step) -> Made:
    source = FlatModel(step.source)
    # TensorFlow rewrites the names of arguments, so they are plain here and restored afterwards.
    names = {f"in{index}": spec.name for index, spec in enumerate(source.specs)}
    specs = [type(spec)(spec.shape, spec.dtype, name) for name, spec in zip(names, source.specs, strict=True)]
    model, _ = tf2onnx.convert.from_function(source.function(), specs, opset=17)
    # It leaves what it cannot convert in the graph.
    if lacking := {
        node.op_type
        for part in graphs_of(model.graph)
        for node in part.node
        if not onnx.defs.has(node.op_type, node.domain)
    }:
        raise NotImplementedError(f"tf2onnx has no conversion for {', '.join(sorted(lacking))}")
    rename_interface(model, [names[entry.name] for entry in model.graph.input], source.output_names)
    return Made(save(model, step.folder))
