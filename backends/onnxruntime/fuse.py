"""Fuses a transformer's attention, normalisation and activations with ONNX Runtime's own optimiser."""

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import load, save


def convert(step: Step) -> Made:
    model = load(step.source)
    ops = [node.op_type for node in model.graph.node]
    if "Softmax" not in ops or ops.count("MatMul") < 4:
        raise NotImplementedError("the model has no attention to fuse")
    from onnxruntime.transformers import optimizer  # It takes seconds.

    # The sizes are read from the graph, and the runtime's own passes are left to the session.
    fused = optimizer.optimize_model(model, "bert", opt_level=0)
    counts = [f"{count} {op}" for op, count in fused.get_fused_operator_statistics().items() if count]
    if not counts:
        raise NotImplementedError("ONNX Runtime's optimiser found nothing to fuse")
    fused.topological_sort()
    if all(entry.domain != "com.microsoft" for entry in fused.model.opset_import):
        fused.model.opset_import.add(domain="com.microsoft", version=1)
    return Made(save(fused.model, step.folder), [f"ran a copy with fused operators: {', '.join(counts)}"])
