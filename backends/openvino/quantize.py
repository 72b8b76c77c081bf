"""Quantises a model with NNCF."""

import math
import sys
from typing import Any

import openvino
import openvino.passes
from compiling import compile_model, feed_for, operators_of, read_model, require_device

from bakeoff.backend import Made, Step
from bakeoff.sources.layers import Layers
from bakeoff.sources.operators import ROUNDED, SEVEN_BITS, Operator, census, role_of, saturates_in_int8

_FILE = "model.xml"
# NNCF would import PyTorch wherever that is installed, which takes longer than quantising a small model.
sys.modules["torch"] = None  # type: ignore[assignment]


class _Feeds:
    """NNCF goes through the samples several times."""

    def __init__(self, step: Step, model: Any) -> None:
        self._step, self._model = step, model

    def __iter__(self) -> Any:
        return (feed_for(self._model, call) for call in self._step.named_calls())

    def __len__(self) -> int:
        return sum(1 for _ in self._step.calls())


def convert(step: Step) -> Made:
    if step.options["device"] != "cpu":
        require_device(step.options["device"])
    model = read_model(step.source, step.inputs, stays_open=True)
    if step.options["quantised"] == "yes":
        return Made(_FILE, facts=census(_save_and_list(model, step), "int8"))
    # NNCF corrects only biases that are constants, and the reader of ONNX leaves a reshape before each.
    openvino.passes.ConstantFolding().run_on_model(model)
    nodes = [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() not in ("Constant", "Parameter", "Result")
    ]
    layers = Layers(
        (
            node.get_friendly_name(),
            node.get_friendly_name().removesuffix("/WithoutBiases"),
            node.get_type_name(),
            [port.get_node().get_friendly_name() for port in node.input_values()],
        )
        for node in nodes
    )
    facts = layers.facts({node.get_friendly_name(): _multiplications(node) for node in nodes})
    kept, has_only_weights = layers.kept(step.options), step.options["quantize"] == "weights"
    reduced = not has_only_weights and step.options["device"] == "cpu" and saturates_in_int8(step.options)
    if has_only_weights:
        quantised = _quantise_weights(model, nodes, kept)
    else:
        quantised = _quantise_arithmetic(step, model, nodes, kept, reduced)
        facts["calibrated"] = "yes"
    operators = _save_and_list(quantised, step)
    layers.require_kept(step.options, operators, "int8")
    return Made(
        _FILE, [SEVEN_BITS] * reduced, facts | census(operators, "int8", has_weights=has_only_weights)
    )


def _quantise_arithmetic(step: Step, model: Any, nodes: list[Any], kept: list[str], reduced: bool) -> Any:
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet as Ranges

    # Attention is a softmax whose result is multiplied.
    has_attention = any(
        node.get_type_name() == "Softmax"
        and any(port.get_node().get_type_name() == "MatMul" for port in node.output(0).get_target_inputs())
        for node in nodes
    )
    feeds = _Feeds(step, model)
    return nncf.quantize(
        model,
        nncf.Dataset(feeds),
        subset_size=len(feeds),
        preset=nncf.QuantizationPreset.MIXED,
        model_type=nncf.ModelType.TRANSFORMER if has_attention else None,
        ignored_scope=nncf.IgnoredScope(names=kept, validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE if reduced else nncf.OverflowFix.DISABLE,
            batchwise_statistics=False,
            activations_range_estimator_params=Ranges.MINMAX
            if step.options["quantize"] == "minmax"
            else None,
            # Rounding has corrected the biases from real samples. NNCF's estimate would spoil them.
            disable_bias_correction=model.has_rt_info(["framework", ROUNDED]),
        ),
    )


def _quantise_weights(model: Any, nodes: list[Any], kept: list[str]) -> Any:
    """A convolution would gain nothing, since its weights are widened again as the model is loaded."""
    convolutions = [
        node.get_friendly_name() for node in nodes if role_of(node.get_type_name()) == "convolution"
    ]
    if not any(
        node.get_type_name() == "MatMul"
        and node.get_friendly_name() not in kept
        and node.input_value(1).get_node().get_type_name() == "Constant"
        for node in nodes
    ):
        raise NotImplementedError("the model has no matrix product with stored weights")
    import nncf

    scope = nncf.IgnoredScope(names=kept + convolutions, validate=False)
    return nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_ASYM, ignored_scope=scope)


def _multiplications(node: Any) -> int:
    """An open size counts as 1."""
    if node.get_type_name() not in ("Convolution", "GroupConvolution", "MatMul"):
        return 0
    weights, result = (
        [max(1, size.get_min_length()) for size in shape] if shape.rank.is_static else []
        for shape in (node.get_input_partial_shape(1), node.get_output_partial_shape(0))
    )
    if node.get_type_name() == "MatMul":
        return math.prod(result[:-1]) * math.prod(weights[-2:])
    return math.prod(result[:1] + result[2:]) * math.prod(weights)


def _save_and_list(model: Any, step: Step) -> list[Operator]:
    openvino.save_model(model, step.folder / _FILE, compress_to_fp16=False)
    saved = read_model(step.folder / _FILE, step.inputs)
    return operators_of(compile_model(saved, "int8", device=step.options["device"]))
