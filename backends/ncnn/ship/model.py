"""The model on ncnn. Call it with its inputs in order, as NumPy arrays."""

import json
from pathlib import Path
from typing import Any

import ncnn
import numpy as np


class Model:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        self._inputs, self._outputs = json.loads(file.with_name("blobs.json").read_bytes())
        self._net = ncnn.Net()
        self._net.opt.num_threads = settings["threads"]
        self._net.opt.use_vulkan_compute = settings["device"] == "vulkan"
        if self._net.opt.use_vulkan_compute and ncnn.get_gpu_count() == 0:
            raise RuntimeError("ncnn finds no Vulkan device")
        # Some are on by default, wherever the CPU has the instructions.
        for switch in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_packed", "bf16_storage"):
            setattr(self._net.opt, f"use_{switch}", switch.startswith(settings["precision"]))
        if self._net.load_param(str(file)) != 0 or self._net.load_model(str(file.with_suffix(".bin"))) != 0:
            raise RuntimeError(f"ncnn cannot load {file}")

    def __call__(self, inputs: list[Any]) -> list[Any]:
        extractor = self._net.create_extractor()
        for blob in self._inputs:
            array = inputs[blob["place"]]
            array = np.ascontiguousarray(array, np.int32 if array.dtype == np.int64 else None)
            extractor.input(blob["name"], ncnn.Mat(array, batch_index=blob["batch_axis"]).clone())
        outputs = []
        for blob in self._outputs:
            status, mat = extractor.extract(blob["name"])
            if status != 0:
                raise RuntimeError(f"ncnn gave status {status}")
            outputs.append(np.array(mat.numpy(batch_index=blob["batch_axis"])))
        return outputs
