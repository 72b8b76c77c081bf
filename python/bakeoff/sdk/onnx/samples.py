"""Feeds a step's samples to ONNX Runtime's calibrator."""

from typing import Any

import onnx
from onnxruntime.quantization import CalibrationDataReader

from bakeoff.backend import Step


class SampleReader(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, step: Step, graph: onnx.GraphProto) -> None:
        names = {entry.name for entry in graph.input} - {weights.name for weights in graph.initializer}
        self._feeds = ({name: call[name] for name in names} for call in step.named_calls())

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)
