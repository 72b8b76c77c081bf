"""Predictor takes an array to its answer. As a program, it prints a line of JSON for each .npy file."""

import os
from typing import Any

import numpy as np

from bakeoff.bundle.predictor import Answer, BasePredictor, print_answers
from bakeoff.bundle.rows import answer_values, with_constants


class Predictor(BasePredictor):
    """A sample is an array as the model takes it, without the batch axis, or the path of an .npy file."""

    def _checked(self, sample: Any) -> Any:
        return np.load(sample) if isinstance(sample, str | os.PathLike) else np.asarray(sample)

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
