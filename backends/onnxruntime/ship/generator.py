"""A language model on ONNX Runtime, as onnxruntime-genai's builder writes it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


class Generator:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        chosen = settings["options"]
        options = onnxruntime.SessionOptions()
        level = "DISABLE_ALL" if chosen["optimize"] == "none" else f"ENABLE_{chosen['optimize'].upper()}"
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, f"ORT_{level}")
        options.intra_op_num_threads = settings["threads"]
        for key, value in chosen.items():
            if key.startswith("session.") and value:
                options.add_session_config_entry(key, value)
        self._session = onnxruntime.InferenceSession(str(file), options, ["CPUExecutionProvider"])
        self._binding = self._session.io_binding()

        config = json.loads(file.with_name("genai_config.json").read_bytes())["model"]
        length = int(chosen["context-tokens"])
        shape = (1, config["decoder"]["num_key_value_heads"], length, config["decoder"]["head_size"])
        self._mask = np.ones((1, length), np.int64)
        self._positions = None
        self._cache = []
        for port in self._session.get_inputs():
            if port.name.startswith("past_key_values.") and port.name.endswith((".key", ".value")):
                # With one buffer as both its past and its present, attention appends in place.
                self._cache.append(onnxruntime.OrtValue.ortvalue_from_numpy(np.zeros(shape, np.float32)))
                self._binding.bind_ortvalue_input(port.name, self._cache[-1])
                self._binding.bind_ortvalue_output(
                    port.name.replace("past_key_values", "present"), self._cache[-1]
                )
            elif port.name == "position_ids":
                self._positions = np.arange(length, dtype=np.int64)[None]
            elif port.name not in ("input_ids", "attention_mask"):
                raise NotImplementedError(
                    f'the model has state besides keys and values, such as "{port.name}"'
                )
        self._vocabulary = config["vocab_size"]
        self.reset()

    def describe(self) -> dict[str, object]:
        return {"device": "cpu", "cache": "fp32", "version": onnxruntime.__version__}

    def reset(self) -> None:
        self._seen = 0

    def append(self, tokens: Any) -> Any:
        """Returns the logits of the token that would follow all tokens since the last reset."""
        begin, end = self._seen, self._seen + len(tokens)
        if end > self._mask.shape[1]:
            raise ValueError(f"{end} tokens are more than the option context-tokens allows")
        self._binding.bind_cpu_input("input_ids", tokens[None])
        self._binding.bind_cpu_input("attention_mask", self._mask[:, :end])
        if self._positions is not None:
            self._binding.bind_cpu_input("position_ids", self._positions[:, begin:end])
        logits = np.empty(self._vocabulary, np.float32)
        self._binding.bind_output("logits", "cpu", 0, np.float32, (1, 1, logits.size), logits.ctypes.data)
        self._session.run_with_iobinding(self._binding)
        self._seen = end
        return logits
