"""Rounds a language model's weights with NNCF."""

import shutil

import nncf
import openvino
from nncf.quantization.advanced_parameters import AdvancedCompressionParameters

from bakeoff.backend import Made, Step


def convert(step: Step) -> Made:
    model = openvino.Core().read_model(step.source)
    # A table that is both the embedding and the last layer is stored once, so the file counts the weights.
    stored_bits = {node.get_element_type().bitwidth for node in model.get_ops() if _is_weight(node)}
    weights = 8 * step.source.with_suffix(".bin").stat().st_size / max(stored_bits)
    precision = step.options["precision"]
    if precision == "int8":
        model = nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_ASYM)
    else:
        fitted = AdvancedCompressionParameters(group_size_fallback_mode=nncf.GroupSizeFallbackMode.ADJUST)
        model = nncf.compress_weights(
            model, mode=nncf.CompressWeightsMode.INT4_ASYM, advanced_parameters=fitted
        )
    file = step.folder / step.source.name
    openvino.save_model(model, file, compress_to_fp16=False)
    for other in step.source.parent.glob("[!.]*"):
        if other.stem != file.stem:
            shutil.copy(other, step.folder)
    bits = 8 * file.with_suffix(".bin").stat().st_size / weights
    narrowest = min(node.get_element_type().bitwidth for node in model.get_ops() if _is_weight(node))
    return Made(file.name, facts={"precision": f"int{narrowest}", "bits-per-weight": f"{bits:.2f}"})


def _is_weight(node: openvino.Node) -> bool:
    return bool(node.get_type_name() == "Constant" and sum(size >= 32 for size in node.shape) >= 2)
