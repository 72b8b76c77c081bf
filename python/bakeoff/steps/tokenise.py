"""The step that turns texts, or pairs of them, into an .npz of a model's token inputs."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, normalizers

from bakeoff.backend import Made, SourceError, Step
from bakeoff.bundle.text import TextEncoder, token_array

# Where no file has a limit, texts are cut here: the limit of most encoders.
USUAL_LIMIT = 512
MAX_TOKENS = 100_000_000
PAD_TOKENS = ["[PAD]", "<pad>", "<|endoftext|>", "</s>"]
CONFIGS = ["config.json", "special_tokens_map.json", "tokenizer_config.json", "sentence_bert_config.json"]
VOCABULARIES = ["vocab.txt", "vocab.json", "merges.txt", "spiece.model", "sentencepiece.bpe.model"]

# A word in an input's name, and the part of an encoding that the input takes. The first match counts.
FIELDS = {
    "decoder": None,
    "global": None,
    "position": "positions",
    "mask": "attention_mask",
    "type": "type_ids",
    "segment": "type_ids",
    "id": "ids",
    "token": "ids",
}


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (OSError, TypeError, ValueError) as error:
        raise SourceError(f"cannot read {path}: {error}") from error


class TokenizerFiles:
    """A tokenizer as its files set it up. Its configs override its tokenizer.json, as in transformers."""

    def __init__(self, path: Path) -> None:
        self.model, special, config, self._sentence = (_read_config(path.with_name(name)) for name in CONFIGS)
        self._config = special | config
        names = CONFIGS + VOCABULARIES * (path.name == "tokenizer_config.json")
        self.files = [path, *filter(Path.exists, map(path.with_name, names))]
        self.tokenizer = self._open(path)
        self._padding, self._truncation = self.tokenizer.padding or {}, self.tokenizer.truncation or {}
        if isinstance(normalizer := self.tokenizer.normalizer, normalizers.BertNormalizer):
            normalizer.lowercase = config.get("do_lower_case", normalizer.lowercase)
            normalizer.strip_accents = config.get("strip_accents", normalizer.strip_accents)
        if "add_prefix_space" in config and hasattr(self.tokenizer.pre_tokenizer, "add_prefix_space"):
            self.tokenizer.pre_tokenizer.add_prefix_space = bool(config["add_prefix_space"])

    @staticmethod
    def _open(path: Path) -> Any:
        if path.name == "tokenizer_config.json":
            import transformers  # Only it can put one together from an older model's vocabulary files.

            return transformers.AutoTokenizer.from_pretrained(
                path.parent, trust_remote_code=False
            ).backend_tokenizer
        try:
            return Tokenizer.from_file(str(path))
        except Exception as error:
            raise SourceError(f"{path} is not a tokenizer.json: {error}") from error

    @property
    def limit(self) -> int:
        """transformers writes a huge number where it knows of none."""
        stated = (
            self._sentence.get("max_seq_length"),
            self._config.get("model_max_length"),
            self._truncation.get("max_length"),
        )
        return next((int(limit) for limit in stated if limit and limit < MAX_TOKENS), 0)

    def _pad_id(self) -> int:
        token = self._config.get("pad_token")
        token = token["content"] if isinstance(token, dict) else token
        ids = [
            self.tokenizer.token_to_id(token) if token else None,
            self._padding.get("pad_id"),
            self.model.get("pad_token_id"),
            *map(self.tokenizer.token_to_id, PAD_TOKENS),
        ]
        return next((id for id in ids if id is not None), 0)

    def settings(self, asked_length: int) -> dict[str, Any]:
        """These become the part "text" of a bundle's task.json."""
        length = 0 if self._config else self._padding.get("length") or 0
        return {
            "limit": self.limit or max(length or USUAL_LIMIT, asked_length),
            "length": length,
            "multiple": self._padding.get("pad_to_multiple_of") or 1,
            "pad_id": self._pad_id(),
            "pad_type_id": self._padding.get("pad_type_id", 0),
            "padding_side": self._config.get("padding_side", self._padding.get("direction", "right")),
            "truncation_side": self._config.get(
                "truncation_side", self._truncation.get("direction", "right")
            ),
            "truncation_strategy": self._truncation.get("strategy", "longest_first"),
            "lower_case": bool(self._sentence.get("do_lower_case")),
        }


def _encode(files: TokenizerFiles, samples: list[list[str]], length: int) -> list[Any]:
    """All of one length: the one that is asked for, or the tokenizer's own, or the longest sample's."""
    settings = files.settings(length)
    length = length or settings["length"]
    encoder = TextEncoder(
        files.tokenizer, settings, min(filter(None, (length, files.limit)), default=USUAL_LIMIT)
    )
    encodings = encoder.encode(samples)
    longest = max(map(len, encodings))
    if length and longest > length:
        raise SourceError(f"{length} tokens leave no room beside the tokenizer's own")
    length = length or encoder.usual_length(longest)
    if len(samples) * length > MAX_TOKENS:
        raise SourceError(f"its {len(samples):,} samples make more than the limit of {MAX_TOKENS:,} tokens")
    encoder.pad(encodings, length)
    return encodings


def _parts_of(names: list[str]) -> dict[str, str]:
    """Each part of an encoding goes to one input. Others that are named alike, such as lang_ids, get none."""
    takers: dict[str, str] = {}
    for name in sorted(names, key=lambda name: not name.lower().startswith(("input", "token", "attention"))):
        if part := next((part for word, part in FIELDS.items() if word in name.lower()), None):
            takers.setdefault(part, name)
    parts = {name: part for part, name in takers.items()}
    return parts | {names[0]: "ids"} if names and "ids" not in takers else parts


def convert(step: Step) -> Made:
    files = TokenizerFiles(Path(step.options["tokenizer"]))
    length = int(step.options["length"] or 0)
    settings = files.settings(length)
    files.tokenizer.save(str(step.folder / "tokenizer.json"), pretty=False)
    samples = json.loads(step.source.read_bytes())
    encodings = _encode(files, samples, length)

    batch_axes = json.loads(step.options["inputs"])
    parts = _parts_of(list(batch_axes))
    settings["takes_pairs"] = "type_ids" in parts.values() or files.model.get("type_vocab_size", 0) <= 1
    if not settings["takes_pairs"] and any(encodings[0].type_ids):
        raise SourceError(
            "the model's config says that token_type_ids tell a pair's texts apart, and no input is left to "
            "take them; export the model with that input"
        )
    arrays = {name: token_array(encodings, part, batch_axes[name]) for name, part in parts.items()}
    np.savez(step.folder / "tokens.npz", allow_pickle=False, **arrays)

    cut = sum(bool(encoding.overflowing) for encoding in encodings)
    noun = ("pair" if len(samples[0]) == 2 else "sentence") + (" was" if len(samples) == 1 else "s were")
    note = f"{len(samples):,} {noun} padded to {len(encodings[0])} tokens"
    note += f"; {cut:,} had to be cut." if cut else "."
    facts = {
        "read": "\n".join(map(str, files.files)),
        "parts": json.dumps(parts),
        "settings": json.dumps(settings),
    }
    return Made("tokens.npz", [note], facts)
