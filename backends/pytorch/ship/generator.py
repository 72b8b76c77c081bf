"""A language model on PyTorch, through transformers."""

import inspect
from pathlib import Path
from typing import Any

import torch
import transformers

TYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


class Generator:
    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        torch.set_num_threads(settings["threads"])
        transformers.logging.disable_progress_bar()
        self._model, loading = transformers.AutoModelForCausalLM.from_pretrained(
            file, dtype=TYPES[settings["precision"]], trust_remote_code=False, output_loading_info=True
        )
        if loading["missing_keys"]:
            raise ValueError(f"its files lack weights, such as {min(loading['missing_keys'])}")
        parameters = inspect.signature(self._model.forward).parameters
        # transformers has renamed it.
        self._cache_name = "cache" if "cache" in parameters else "past_key_values"
        if self._cache_name not in parameters:
            raise NotImplementedError(f"{type(self._model).__name__} has no cache of keys and values")
        self._last_only = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}
        self.reset()

    def describe(self) -> dict[str, object]:
        precision = next(name for name, dtype in TYPES.items() if dtype == self._model.dtype)
        return {
            "device": "cpu",
            "precision": precision,
            "threads": torch.get_num_threads(),
            "bits-per-weight": torch.finfo(self._model.dtype).bits,
            "cache": precision,
            "activations": precision,
        }

    def reset(self) -> None:
        self._cache = None

    @torch.inference_mode()
    def append(self, tokens: Any) -> Any:
        """Returns the logits of the token that would follow all tokens since the last reset."""
        ids = torch.from_numpy(tokens)[None]
        result = self._model(ids, use_cache=True, **{self._cache_name: self._cache}, **self._last_only)
        self._cache = result[self._cache_name]
        return result.logits[0, -1].float().numpy()
