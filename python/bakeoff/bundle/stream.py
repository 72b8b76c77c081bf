"""BaseStream holds a model's state from one frame to the next."""

from typing import Any

import numpy as np


class BaseStream:
    def __init__(self, model: Any) -> None:
        self.model = model
        self._held = {held["input"]: held for held in model.settings["held"]}
        self.reset()

    def reset(self) -> None:
        """Begins a new stream."""
        ports = self.model.settings["inputs"]
        self._values = {
            place: np.resize(np.array(held["values"], ports[place]["dtype"]), ports[place]["shape"])
            for place, held in self._held.items()
        }

    def __call__(self, frame: Any) -> list[Any]:
        """Takes a list of the inputs that it does not hold, and returns all outputs."""
        ports = self.model.settings["inputs"]
        free = [place for place in range(len(ports)) if place not in self._held]
        if not isinstance(frame, list | tuple) or len(frame) != len(free):
            raise TypeError(f"a frame is a list of these arrays: {[ports[place]['name'] for place in free]}")
        inputs = self._values | dict(zip(free, frame, strict=True))
        outputs: list[Any] = self.model([inputs[place] for place in range(len(ports))])
        for place, held in self._held.items():
            if held["output"] is not None:
                # The application may change what it is given.
                self._values[place] = np.array(outputs[held["output"]])
        return outputs
