"""Imports an ONNX model as MLIR, for one set of shapes."""

import numpy as np
import onnx
from iree.compiler import ir
from iree.compiler.extras import onnx_importer

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import load, pin_shapes, require_plain_tensors


def convert(step: Step) -> Made:
    model = load(step.source)
    require_plain_tensors(model, "IREE")
    pin_shapes(model, step.inputs)
    # Arguments go by position, so an input that preparation made constant keeps its place, unused.
    kept = {entry.name: entry for entry in model.graph.input}
    entries = [
        kept.get(spec.name)
        or onnx.helper.make_tensor_value_info(
            f"bakeoff_unused_{index}", onnx.helper.np_dtype_to_tensor_dtype(np.dtype(spec.dtype)), spec.shape
        )
        for index, spec in enumerate(step.inputs)
    ]
    model.graph.ClearField("input")
    model.graph.input.extend(entries)
    model.graph.name = "main"  # It names the entry function.

    graph = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(model, data_prop=True))
    module = graph.create_module(context=ir.Context()).operation
    try:
        onnx_importer.NodeImporter.define_function(graph.main_graph, module).import_all()
    except onnx_importer.OnnxImportError as error:
        raise NotImplementedError(f"IREE's importer: {error}") from None
    module.verify()
    with (step.folder / "model.mlirbc").open("wb") as file:
        module.write_bytecode(file)
    return Made("model.mlirbc")
