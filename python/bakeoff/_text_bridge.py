"""An adapter that times a bundle's class, from texts to their answers, on top of a backend's own adapter.

The driver knows only tensors of one length. Outside the clock, this finds the texts that they were made from,
and gives the outputs that length again.
"""

import copy
import dataclasses
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bakeoff.backend import Adapter, InputSpec, Load
from bakeoff.bundle.checked_model import CheckedModel
from bakeoff.bundle.text import token_array
from bakeoff.bundle.text_predictor import Predictor


class _Runtime:
    """It calls an adapter as a bundle calls its runtime's class."""

    def __init__(
        self, adapter_type: type[Adapter], load: Load, _file: Path, settings: dict[str, Any]
    ) -> None:
        inputs = [InputSpec(port["name"], port["dtype"], tuple(port["shape"])) for port in settings["inputs"]]
        self.adapter: Any = adapter_type(dataclasses.replace(load, inputs=inputs))

    def share(self) -> "_Runtime":
        other = copy.copy(self)
        other.adapter = self.adapter.share()
        return other

    def __call__(self, inputs: list[Any]) -> list[Any]:
        result = self.adapter.bind(inputs)()
        if hasattr(self.adapter, "wait"):
            self.adapter.wait()
        return list(self.adapter.outputs(result))


class _RememberingModel(CheckedModel):
    def __call__(self, inputs: Any) -> Any:
        self.last_inputs, self.last_outputs = inputs, super().__call__(inputs)
        return self.last_outputs


class TextAdapter:
    def __init__(self, adapter_type: type[Adapter], load: Load, plan: dict[str, Any]) -> None:
        """`plan` is a TextLoad of src/pipeline/evaluate/deployment.hpp."""
        ports = [
            {"name": spec.name, "dtype": spec.dtype, "shape": spec.shape, "axes": axes}
            for spec, axes in zip(load.inputs, plan["axes"], strict=True)
        ]
        settings = {"inputs": ports, "buckets": plan["buckets"], "open": plan["open"]}
        self._model: Any = _RememberingModel(
            functools.partial(_Runtime, adapter_type, load), load.artifact, settings
        )
        inputs = json.loads(Path(plan["folder"], "task.json").read_bytes())["inputs"]
        self._ids = [port["takes"] for port in inputs].index("ids")
        self._batch_axis = inputs[self._ids]["batch_axis"]
        length = inputs[self._ids]["shape"][1 - self._batch_axis]
        self._predictor_for = functools.partial(Predictor, plan["folder"], max_tokens=length)
        self._predict = self._predictor_for(model=self._model)
        self._pads_left = self._predict.task["text"]["padding_side"] == "left"
        self._follows_length: bool | None = None

        texts = json.loads(Path(plan["texts"]).read_bytes())
        encodings = self._predict.encoder.encode(texts)
        self._predict.encoder.pad(encodings, length)
        self._texts = dict(zip(map(bytes, token_array(encodings, "ids", 0)), texts, strict=True))

    def share(self) -> "TextAdapter":
        other = copy.copy(self)
        other._model = self._model.share()
        other._predict = self._predictor_for(model=other._model)
        return other

    def describe(self) -> dict[str, object]:
        facts = dict(list(self._model.loads.values())[-1].adapter.describe())
        facts.pop("placements", None)
        return facts | {"timed": "from texts to answers"}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        self._padded = inputs
        rows = np.moveaxis(inputs[self._ids], self._batch_axis, 0).astype(np.int64)
        return functools.partial(self._predict, [self._texts[row.tobytes()] for row in rows])

    def outputs(self, _answers: Any) -> list[Any]:
        """Where an output has a place for each token, those of the padding come from a padded call."""
        outputs = [np.array(output) for output in self._model.last_outputs]
        if (
            self._follows_length is False
            or self._model.last_inputs[self._ids].shape == self._padded[self._ids].shape
        ):
            return outputs
        padded = [np.array(output) for output in CheckedModel.__call__(self._model, self._padded)]
        self._follows_length = any(
            own.shape != whole.shape for own, whole in zip(outputs, padded, strict=True)
        )
        for own, whole in zip(outputs, padded, strict=True):
            common = tuple(
                slice(-size, None) if self._pads_left else slice(size)
                for size in map(min, own.shape, whole.shape)
            )
            whole[common] = own[common]
        return padded
