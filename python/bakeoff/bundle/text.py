"""TextEncoder turns texts, or pairs of them, into the arrays that a model takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# For fewer samples, the tokenizer's threads cost more than they save, and disturb the model's.
LEAST_PARALLEL_SAMPLES = 64


class TextEncoder:
    """`settings` are the part "text" of a bundle's task.json. Texts are cut to `limit` tokens."""

    def __init__(self, tokenizer: Any, settings: dict[str, Any], limit: int) -> None:
        self._tokenizer, self._settings = tokenizer, settings
        tokenizer.no_padding()
        tokenizer.enable_truncation(
            limit, strategy=settings["truncation_strategy"], direction=settings["truncation_side"]
        )

    def encode(self, samples: Sequence[Sequence[str]]) -> list[Any]:
        """Each sample is a sequence of one text or two."""
        if self._settings["lower_case"]:
            samples = [[text.lower() for text in sample] for sample in samples]
        if len(samples) < LEAST_PARALLEL_SAMPLES:
            return [self._tokenizer.encode(*sample) for sample in samples]
        return list(
            self._tokenizer.encode_batch([each[0] if len(each) == 1 else tuple(each) for each in samples])
        )

    def usual_length(self, longest: int) -> int:
        multiple: int = self._settings["multiple"]
        return max(int(self._settings["length"]), -(-longest // multiple) * multiple)

    def pad(self, encodings: list[Any], length: int) -> None:
        own = self._settings
        for encoding in encodings:
            encoding.pad(
                length, direction=own["padding_side"], pad_id=own["pad_id"], pad_type_id=own["pad_type_id"]
            )


def token_array(encodings: list[Any], part: str, batch_axis: int, dtype: Any = np.int64) -> Any:
    """`part` is "ids", "attention_mask", "type_ids" or "positions". The encodings have one length."""
    if part == "positions":
        # Padding on the left takes up no positions.
        mask = token_array(encodings, "attention_mask", 0)
        rows = np.maximum(0, np.arange(mask.shape[1]) - mask.argmax(1, keepdims=True)).astype(dtype)
    else:
        rows = np.array([getattr(encoding, part) for encoding in encodings], dtype)
    return np.ascontiguousarray(rows.T) if batch_axis else rows
