"""Describes a causal language model in transformers' files, without loading it."""

import json

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources.language_models import describe


def convert(step: Step) -> Made:
    if not (step.source / "config.json").exists():
        raise SourceError("it has weights and no config.json; save the model with save_pretrained()")
    config = json.loads((step.source / "config.json").read_bytes())
    if config.get("quantization_config"):
        raise SourceError(
            "its weights are already quantised, so they cannot be the reference; give the original"
        )
    if not any(step.source.glob("tokenizer*")) and not (step.source / "vocab.json").exists():
        raise SourceError("it has no tokenizer; save that beside the model with save_pretrained()")
    context_tokens = config.get("max_position_embeddings") or config.get("n_positions")
    describe(step, sorted(step.source.iterdir()), step.folder / "model", context_tokens)
    return Made("model")
