"""ncnn, through its Python API."""

import functools
from collections.abc import Callable
from typing import Any

import ncnn

from bakeoff.backend import Load, shipped_model
from bakeoff.sources.operators import Operator, census

_SOFTWARE = 3  # Of GpuInfo.type().


class Adapter:
    def __init__(self, load: Load) -> None:
        self._is_layout_timed = load.options["layout"] == "timed"
        self._model = shipped_model(__file__, load)
        self._net = self._model.net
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
            return functools.partial(self._model, inputs)
        return functools.partial(self._model.extract, self._model.mats(inputs))

    def outputs(self, result: list[Any]) -> list[Any]:
        return list(result if self._is_layout_timed else self._model.arrays(result))
