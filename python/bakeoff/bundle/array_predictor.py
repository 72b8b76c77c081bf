"""Predictor takes an array to its answer. As a program, it prints a line of JSON for each .npy file."""

import os
from typing import Any

import numpy as np

from bakeoff.bundle.predictor import Answer, BasePredictor, print_answers
from bakeoff.bundle.rows import answer_values, with_constants


class Predictor(BasePredictor):
    """A sample is an array without the batch axis, or the path of an .npy file.

    It is as the model takes it, unless the bundle was made with bytes, which are then normalised here.
    """

    def _checked(self, sample: Any) -> Any:
        array = np.load(sample) if isinstance(sample, str | os.PathLike) else np.asarray(sample)
        port = next(port for port in self.task["inputs"] if port["takes"] == "array")
        if not port["byte_values"]:
            return array
        if array.dtype != np.uint8:
            raise TypeError(f"a sample is uint8 pixels, not {array.dtype}; Model takes normalised values")
        table = np.array(port["byte_values"], port["dtype"]).reshape(-1, 256)
        if len(table) == 1:
            return table[0, array]
        channels = np.arange(3).reshape(-1, *[1] * (array.ndim - 1) * (array.shape[0] == 3))
        return table[channels, array]

    def _answers(self, samples: list[Any]) -> list[Answer]:
        if len({sample.shape for sample in samples}) > 1:
            return [answer for sample in samples for answer in self._answers([sample])]
        arrays = [
            None if port["takes"] == "constant" else np.stack(samples, port["batch_axis"])
            for port in self.task["inputs"]
        ]
        inputs = with_constants(self.task, self.model.settings, arrays)
        return list(map(self._answer, answer_values(self.task, self.model(inputs), [None] * len(samples))))


if __name__ == "__main__":
    print_answers(Predictor, "an .npy file", lambda _, arguments: arguments)
