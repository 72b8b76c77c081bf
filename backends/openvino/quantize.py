"""Quantises a model with NNCF."""

from typing import Any

import nncf
import openvino
from compiling import compile_model, feed_for, operators_of, read_model, require_device

from bakeoff.backend import Made, Step
from bakeoff.sources.layers import Layers
from bakeoff.sources.operators import SEVEN_BITS, census, saturates_in_int8

_FILE = "model.xml"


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
        return Made(_FILE, facts=_save_and_count(model, step))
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
    # Attention is a softmax whose result is multiplied.
    has_attention = any(
        node.get_type_name() == "Softmax"
        and any(port.get_node().get_type_name() == "MatMul" for port in node.output(0).get_target_inputs())
        for node in nodes
    )
    reduced = step.options["device"] == "cpu" and saturates_in_int8(step.options)
    feeds = _Feeds(step, model)
    quantised = nncf.quantize(
        model,
        nncf.Dataset(feeds),
        subset_size=len(feeds),
        preset=nncf.QuantizationPreset.MIXED,
        model_type=nncf.ModelType.TRANSFORMER if has_attention else None,
        ignored_scope=nncf.IgnoredScope(names=layers.kept(step.options), validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            overflow_fix=nncf.OverflowFix.ENABLE if reduced else nncf.OverflowFix.DISABLE,
            batchwise_statistics=False,
        ),
    )
    facts = _save_and_count(quantised, step) | {"calibrated": "yes", "layers": layers.listed}
    return Made(_FILE, [SEVEN_BITS] * reduced, facts)


def _save_and_count(model: Any, step: Step) -> dict[str, str]:
    openvino.save_model(model, step.folder / _FILE, compress_to_fp16=False)
    compiled = compile_model(
        read_model(step.folder / _FILE, step.inputs), "int8", device=step.options["device"]
    )
    return census(operators_of(compiled), "int8")
