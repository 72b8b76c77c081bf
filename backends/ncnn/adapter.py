"""ncnn, through its Python API."""

from collections.abc import Callable
from typing import Any

import blobs
import ncnn
import numpy as np

from bakeoff.backend import Load
from bakeoff.sources.operators import Operator, census

_SOFTWARE = 3  # Of GpuInfo.type().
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
        self._is_layout_timed = load.options["layout"] == "timed"
        self._net = ncnn.Net()
        self._net.opt.num_threads = load.threads
        self._net.opt.use_vulkan_compute = load.device == "vulkan"
        if load.device == "vulkan" and ncnn.get_gpu_count() == 0:
            raise ImportError("ncnn finds no Vulkan device")
        for switch in _NARROWING:  # Some are on by default, wherever the CPU has the instructions.
            setattr(self._net.opt, switch, load.precision in switch)
        if complaint := blobs.load_layers(self._net, load.artifact):
            raise NotImplementedError(complaint)
        if self._net.load_model(str(load.artifact.with_suffix(".bin"))) != 0:
            raise RuntimeError("ncnn cannot load the weights")
        self._precision_facts: dict[str, object] = {"precision": "fp32"}
        if load.precision != "fp32":
            self._precision_facts |= census(self._operators(load.precision), load.precision)

    def _operators(self, precision: str) -> list[Operator]:
        """A layer that cannot store its operands in 16 bits on this CPU is given floats."""
        is_on = getattr(self._net.opt, f"use_{precision}_storage")
        support = "support_vulkan" if self._net.opt.use_vulkan_compute else f"support_{precision}_storage"
        return [
            Operator(
                layer.name,
                layer.type,
                precision if is_on and getattr(layer, support) else "fp32",
            )
            for layer in self._net.layers()
        ]

    def describe(self) -> dict[str, object]:
        clock = "which is timed" if self._is_layout_timed else "outside the clock"
        note = f"copies inputs into ncnn's padded layout, and outputs out of it, {clock}"
        facts = self._precision_facts | {"device": "cpu", "threads": self._net.opt.num_threads, "notes": note}
        layers = [layer for layer in self._net.layers() if layer.type not in ("Input", "Split")]
        left = [layer.type for layer in layers if not layer.support_vulkan]
        if not self._net.opt.use_vulkan_compute or len(left) == len(layers):
            return facts
        notes = [
            note,
            "has no figure for compute alone, since ncnn's Python API has no tensors on the device",
        ]
        if left:
            notes.append(
                f"leaves {len(left)} of {len(layers)} layers to the CPU: {', '.join(sorted(set(left)))}"
            )
        gpu = ncnn.get_gpu_info(ncnn.get_default_gpu_index())
        software = "yes" if gpu.type() == _SOFTWARE else "no"
        return facts | {
            "device": "vulkan",
            "hardware": gpu.device_name(),
            "software": software,
            "notes": "\n".join(notes),
        }

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._is_layout_timed:
            return lambda: self._fetch(self._call_for(inputs)())
        return self._call_for(inputs)

    def outputs(self, result: list[Any]) -> list[Any]:
        return result if self._is_layout_timed else self._fetch(result)

    def _call_for(self, inputs: list[Any]) -> Callable[[], list[tuple[int, Any]]]:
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

    def _fetch(self, result: list[tuple[int, Any]]) -> list[Any]:
        arrays = []
        for blob, (status, mat) in zip(self._outputs, result, strict=True):
            if status != 0:
                raise RuntimeError(f"ncnn gave status {status} for blob {blob.name}")
            arrays.append(np.array(mat.numpy(batch_index=blob.batch_axis)))
        return arrays
