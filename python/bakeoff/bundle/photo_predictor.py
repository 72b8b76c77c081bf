"""Predictor takes a photo to its answer. As a program, it prints a line of JSON for each photo's path."""

import os
from typing import Any

import numpy as np

from bakeoff.bundle.photo_library import PhotoLibrary
from bakeoff.bundle.predictor import Answer, BasePredictor, Folder, load_module, print_answers
from bakeoff.bundle.script_boxes import script_boxes


class Predictor(BasePredictor):
    """A sample is a path, a file's bytes, a Pillow image, or uint8 RGB of shape [height, width, 3]."""

    def __init__(self, folder: Folder = None, *, top: int = 0, model: Any = None) -> None:
        super().__init__(folder, top=top, model=model)
        self._library = PhotoLibrary(self.folder, len(self.task["inputs"]), self.model.settings["threads"])
        has_script = (self.task["head"] or {}).get("kind") == "script"
        self._script = load_module(self.folder / "decode.py") if has_script else None

    def _checked(self, sample: Any) -> Any:
        if isinstance(sample, str | os.PathLike):
            return sample
        if isinstance(sample, bytes | bytearray | memoryview):
            return np.frombuffer(sample, np.uint8)
        if getattr(sample, "mode", "").startswith(("I", "F")):
            raise TypeError(
                f"Pillow would clip an image of mode {sample.mode} to 8 bits; give its file instead"
            )
        pixels = np.asarray(sample.convert("RGB") if hasattr(sample, "convert") else sample, order="C")
        if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or pixels.size == 0:
            raise TypeError(
                "a photo is a path, a file's bytes, a Pillow image, or uint8 RGB of shape "
                f"[height, width, 3], and not {pixels.dtype} {list(pixels.shape)}"
            )
        return pixels

    def _answers(self, samples: list[Any]) -> list[Answer]:
        outputs = [np.asarray(output, order="C") for output in self.model(self._library.prepare(samples))]
        return [
            self._answer(
                self._library.answer(
                    self._decoded(outputs, photo, len(samples)) if self._script else outputs, photo
                )
            )
            for photo in range(len(samples))
        ]

    def _decoded(self, outputs: list[Any], photo: int, batch: int) -> list[Any]:
        own = []
        for output, steps in zip(outputs, self.task["quantisations"], strict=True):
            array = output[photo] if output.shape[:1] == (batch,) else output
            is_plain = (steps["scale"], steps["zero_point"]) == (1, 0)
            own.append(
                np.array(array)
                if is_plain
                else (array.astype(np.float32) - steps["zero_point"]) * steps["scale"]
            )
        assert self._script
        return [script_boxes(self._script.decode(own), self.task["suppression"]["min_score"])]

    def _answer(self, values: Any) -> Answer:
        if self.task["task"] == "detector":
            rows = [values[first : first + 6] for first in range(0, len(values), 6)]
            classes = [int(row[5]) for row in rows]
            return {
                "boxes": [row[:4] for row in rows],
                "scores": [row[4] for row in rows],
                "classes": classes,
                "names": list(map(self._name, classes)),
            }
        return {"mask": values} if self.task["task"] == "segmenter" else super()._answer(values)


if __name__ == "__main__":
    print_answers(Predictor, "a photo's path", lambda _, arguments: arguments)
