"""ncnn on the CPU, through its Python API."""

from collections.abc import Callable
from typing import Any

import blobs
import ncnn
import numpy as np

from bakeoff.backend import Load

_NARROWING = (
    "use_fp16_packed",
    "use_fp16_storage",
    "use_fp16_arithmetic",
    "use_bf16_packed",
    "use_bf16_storage",
)


class Adapter:
    def __init__(self, load: Load) -> None:
        self._inputs, self._outputs = blobs.load(load.artifact)
        self._net = ncnn.Net()
        self._net.opt.num_threads = load.threads
        self._net.opt.use_vulkan_compute = False
        for switch in _NARROWING:  # Some are on by default, wherever the CPU has the instructions.
            setattr(self._net.opt, switch, False)
        if complaint := blobs.load_layers(self._net, load.artifact):
            raise NotImplementedError(complaint)
        if self._net.load_model(str(load.artifact.with_suffix(".bin"))) != 0:
            raise RuntimeError("ncnn cannot load the weights")

    def describe(self) -> dict[str, object]:
        narrowed = next(
            (switch.split("_")[1] for switch in _NARROWING if getattr(self._net.opt, switch)), "fp32"
        )
        return {
            "device": "cpu",
            "precision": narrowed,
            "threads": self._net.opt.num_threads,
            "notes": "copies inputs into ncnn's padded layout, and outputs out of it, outside the clock",
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        # Embeddings take 32-bit ids. The clone aligns each channel and owns its memory, as layers expect.
        arrays = [array.astype(np.int32) if array.dtype == np.int64 else array for array in inputs]
        feed = [
            (blob.name, ncnn.Mat(arrays[blob.place], batch_index=blob.batch_axis).clone())
            for blob in self._inputs
        ]
        create_extractor = self._net.create_extractor
        names = [blob.name for blob in self._outputs]

        def call() -> list[tuple[int, Any]]:
            extractor = create_extractor()
            for name, mat in feed:
                extractor.input(name, mat)
            return [extractor.extract(name) for name in names]

        return call

    def outputs(self, result: list[tuple[int, Any]]) -> list[Any]:
        arrays = []
        for blob, (status, mat) in zip(self._outputs, result, strict=True):
            if status != 0:
                raise RuntimeError(f"ncnn gave status {status} for blob {blob.name}")
            arrays.append(np.array(mat.numpy(batch_index=blob.batch_axis)))
        return arrays
