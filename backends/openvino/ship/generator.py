"""A language model on OpenVINO, as optimum-intel exports it."""

import os
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")  # Importing it would send an event.
import numpy as np
import openvino

TYPES = {"f32": "fp32", "f16": "fp16", "u8": "int8", "u4": "int4"}


class Generator:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        self._has_integer_weights = settings["precision"].startswith("int")
        properties = {
            # Left alone, OpenVINO computes in bf16 or fp16 on CPUs that have them.
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": settings["threads"],
        }
        if not self._has_integer_weights:
            properties["KV_CACHE_PRECISION"] = "f16"  # Some versions would round it to 8 bits.
        properties |= {key: value for key, value in settings["options"].items() if key.isupper() and value}
        self._compiled = openvino.Core().compile_model(file, "CPU", properties)
        self._request = self._compiled.create_infer_request()
        self._takes_positions = any("position_ids" in port.get_names() for port in self._compiled.inputs)
        self._request.set_tensor("beam_idx", openvino.Tensor(np.zeros(1, np.int32)))
        self.reset()

    def describe(self) -> dict[str, object]:
        computed, cache = (
            self._compiled.get_property(key).get_type_name()
            for key in ("INFERENCE_PRECISION_HINT", "KV_CACHE_PRECISION")
        )
        # It rounds activations for integer weights, but only where the CPU has VNNI.
        rounds = (
            self._has_integer_weights
            and self._compiled.get_property("DYNAMIC_QUANTIZATION_GROUP_SIZE") > 0
            and "_vnni" in Path("/proc/cpuinfo").read_text()
        )
        return {
            "device": "cpu",
            "precision": TYPES.get(computed, computed),
            "threads": self._compiled.get_property("INFERENCE_NUM_THREADS"),
            "cache": TYPES.get(cache, cache),
            "activations": "int8" if rounds else TYPES.get(computed, computed),
        }

    def reset(self) -> None:
        self._request.reset_state()
        self._seen = 0

    def append(self, tokens: Any) -> Any:
        """Returns the logits of the token that would follow all tokens since the last reset."""
        begin, self._seen = self._seen, self._seen + len(tokens)
        feed = {"input_ids": tokens[None], "attention_mask": np.ones((1, self._seen), np.int64)}
        if self._takes_positions:
            feed["position_ids"] = np.arange(begin, self._seen, dtype=np.int64)[None]
        return self._request.infer(feed)["logits"][0, -1]
