"""The model on ncnn. Call it with its inputs in order, as NumPy arrays."""

from pathlib import Path
from typing import Any

import ncnn
import numpy as np
from blobs import load, load_layers


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        self._inputs, self._outputs = load(file)
        self.net = ncnn.Net()
        self.net.opt.num_threads = settings["threads"]
        self.net.opt.use_vulkan_compute = settings["device"] == "vulkan"
        if self.net.opt.use_vulkan_compute and ncnn.get_gpu_count() == 0:
            raise ImportError("ncnn finds no Vulkan device")
        # Some are on by default, wherever the CPU has the instructions.
        for switch in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage"):
            setattr(self.net.opt, f"use_{switch}", switch.startswith(settings["precision"]))
        if complaint := load_layers(self.net, file):
            raise NotImplementedError(complaint)
        if self.net.load_model(str(file.with_suffix(".bin"))) != 0:
            raise RuntimeError("ncnn cannot load the weights")

    def mats(self, inputs: list[Any]) -> list[tuple[str, Any]]:
        # Embeddings take 32-bit ids. The clone aligns each channel and owns its memory, as layers expect.
        arrays = [array.astype(np.int32) if array.dtype == np.int64 else array for array in inputs]
        return [
            (blob.name, ncnn.Mat(arrays[blob.place], batch_index=blob.batch_axis).clone())
            for blob in self._inputs
        ]

    def extract(self, mats: list[tuple[str, Any]]) -> list[tuple[int, Any]]:
        extractor = self.net.create_extractor()
        for name, mat in mats:
            extractor.input(name, mat)
        return [extractor.extract(blob.name) for blob in self._outputs]

    def arrays(self, extracted: list[tuple[int, Any]]) -> list[Any]:
        arrays = []
        for blob, (status, mat) in zip(self._outputs, extracted, strict=True):
            if status != 0:
                raise RuntimeError(f"ncnn gave status {status} for blob {blob.name}")
            arrays.append(np.array(mat.numpy(batch_index=blob.batch_axis)))
        return arrays

    def __call__(self, inputs: list[Any]) -> list[Any]:
        return self.arrays(self.extract(self.mats(inputs)))
