"""The Python half of a pipeline in the hosted worker. The C++ half holds the clock."""

from pathlib import Path
from typing import Any

import numpy as np

from bakeoff.backend import import_backend_file
from bakeoff.pipeline import Preprocessing


class PhotoBridge:
    def __init__(self, script: str, flags: list[tuple[str, str]], threads: int) -> None:
        self._settings = settings = Preprocessing.from_flags(dict(flags), threads)
        try:
            self._script = import_backend_file(Path(script), "bakeoff_pipeline")
        except ModuleNotFoundError as error:
            package = {"cv2": "opencv-python-headless", "PIL": "pillow"}.get(error.name or "", error.name)
            raise ImportError(f"the pipeline needs {error.name}; run: pip install {package}") from error
        if not all(hasattr(self._script, name) for name in ("decode", "preprocess")):
            raise TypeError(f"{script} must define decode(data, settings) and preprocess(image, settings)")
        sides, channels = (settings.height, settings.width), len(settings.mean)
        self._shape = (channels, *sides) if settings.layout == "nchw" else (*sides, channels)
        self._value: Any = None

    def read(self, path: str) -> None:
        self._value = Path(path).read_bytes()

    def decode(self) -> None:
        self._value = self._script.decode(self._value, self._settings)

    def preprocess(self) -> None:
        self._value = self._script.preprocess(self._value, self._settings)

    def store(self, memory: memoryview) -> None:
        """Outside the clock, since an application would hand the runtime the array itself."""
        sample, self._value = np.asarray(self._value), None
        sizes = [[size for size in shape if size != 1] for shape in (sample.shape, self._shape)]
        if sizes[0] != sizes[1] or sample.dtype != self._settings.dtype:
            raise ValueError(
                f"preprocess() gave {sample.dtype} {sample.shape}, "
                f"and the model takes {self._settings.dtype} {self._shape}"
            )
        np.frombuffer(memory, sample.dtype).reshape(sample.shape)[...] = sample
