"""Predictor takes sound to each frame's answer. As a program, it prints a line of JSON for each file."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr

from bakeoff.bundle.predictor import Answer, Folder, load_module, print_answers


class Predictor:
    """Sound is a file's path, or an array of floats from -1 to 1 at the model's `sample_rate`."""

    def __init__(self, folder: Folder = None, *, model: Any = None) -> None:
        """`folder` is the bundle's, by default this file's."""
        self.folder = Path(folder or Path(__file__).parent).resolve()
        self.task = json.loads((self.folder / "task.json").read_bytes())
        self.sample_rate: int = self.task["sound"]["sample_rate"]
        self._module = load_module(self.folder / "model.py")
        self.model = model or self._module.Model()

    def __call__(self, sound: Any) -> Any:
        """Returns the answer for a whole stream, or for a list of them the list of their answers."""
        if isinstance(sound, list):
            return list(map(self._answer, sound))
        return self._answer(sound)

    def listen(self) -> "Listener":
        """Begins a stream whose sound comes a piece at a time."""
        return Listener(self.task, self._module.Stream(self.model))

    def _answer(self, sound: Any) -> Answer:
        listener, hop = self.listen(), self.task["sound"]["hop"]
        samples = self._read(sound) if isinstance(sound, str | os.PathLike) else sound
        frames = listener(samples) + listener(np.zeros(-len(samples) % hop, np.float32))
        return {"hop_s": hop / self.sample_rate, "frames": frames}

    def _read(self, path: Any) -> Any:
        try:
            channels, rate = soundfile.read(path, dtype="float32", always_2d=True)
        except soundfile.SoundFileError as error:
            raise ValueError(str(error)) from error
        samples = channels.mean(axis=1)
        return samples if rate == self.sample_rate else soxr.resample(samples, rate, self.sample_rate)


class Listener:
    """It is one stream, for one thread at a time."""

    def __init__(self, task: dict[str, Any], stream: Any) -> None:
        self._task, self._stream = task, stream
        self._port = next(port for port in task["inputs"] if port["takes"] == "sound")
        self._waiting = np.zeros(task["sound"]["overlap"], self._port["dtype"])

    def __call__(self, samples: Any) -> list[Any]:
        """Returns the answers of the frames that these samples complete. A lone value is a number."""
        samples = np.asarray(samples)
        if samples.ndim != 1 or samples.dtype.kind != "f":
            raise ValueError(
                f"sound is one row of floats from -1 to 1, and not {samples.dtype} {list(samples.shape)}"
            )
        hop, length = self._task["sound"]["hop"], int(np.prod(self._port["shape"]))
        self._waiting = np.concatenate([self._waiting, samples], dtype=self._port["dtype"])
        answers = []
        while len(self._waiting) >= length:
            # A model may write to its input, which overlaps the next frame.
            output = self._stream([self._waiting[:length].reshape(self._port["shape"]).copy()])[
                self._task["output"]
            ]
            answers.append(output.item() if output.size == 1 else np.array(output).squeeze())
            self._waiting = self._waiting[hop:]
        return answers


if __name__ == "__main__":
    print_answers(Predictor, "a WAV, FLAC, Ogg or MP3 file", lambda _, arguments: arguments)
