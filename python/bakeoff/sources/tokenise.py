"""The step that turns a text file, a sentence a line, into an .npz of a model's token inputs."""

import codecs
import itertools
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from bakeoff.backend import Made, SourceError, Step

# Without a length from the user, texts are cut here: the limit of most encoders.
MAX_NATURAL_LENGTH = 512
MAX_TOKENS = 100_000_000
PAD_TOKENS = ["[PAD]", "<pad>", "<|endoftext|>", "</s>"]

# A word in an input's name, and the part of an encoding that the input takes. The first match counts.
FIELDS = {
    "decoder": None,
    "position": None,
    "mask": "attention_mask",
    "type": "type_ids",
    "segment": "type_ids",
    "id": "ids",
    "token": "ids",
}


def read_sentences(path: Path, most: int | None) -> list[str]:
    with path.open("rb") as raw:
        encoding = "utf-16" if raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
    try:
        with path.open(encoding=encoding) as file:
            sentences = list(itertools.islice(filter(None, map(str.strip, file)), most))
    except UnicodeError as error:
        raise SourceError("its text is not UTF-8; save it as UTF-8") from error
    if not sentences:
        raise SourceError("it has no sentences")
    return sentences


def open_tokenizer(path: Path) -> Any:
    if path.name == "tokenizer_config.json":
        import transformers  # Only it can put one together from an older model's vocabulary files.

        return transformers.AutoTokenizer.from_pretrained(
            path.parent, trust_remote_code=False
        ).backend_tokenizer
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:
        raise SourceError(f"{path} is not a tokenizer.json: {error}") from error


def convert(step: Step) -> Made:
    tokenizer = open_tokenizer(Path(step.options["tokenizer"]))
    length = int(step.options["length"]) if step.options["length"] else None
    sentences = read_sentences(step.source, int(step.options["most"]) if step.options["most"] else None)
    if len(sentences) * (length or MAX_NATURAL_LENGTH) > MAX_TOKENS:
        raise SourceError(
            f"its {len(sentences):,} sentences may make more than the limit of {MAX_TOKENS:,} tokens"
        )

    known = (tokenizer.token_to_id(token) for token in PAD_TOKENS)
    pad_id = (
        tokenizer.padding["pad_id"] if tokenizer.padding else next((id for id in known if id is not None), 0)
    )
    tokenizer.enable_padding(pad_id=pad_id, length=length)
    tokenizer.enable_truncation(length or MAX_NATURAL_LENGTH)
    encodings = tokenizer.encode_batch(sentences)
    width = len(encodings[0].ids)
    if any(len(encoding.ids) != (length or width) for encoding in encodings):
        raise SourceError(f"{length} tokens leave no room beside the tokenizer's own")

    names = step.options["inputs"].split("\n")
    fields = {
        name: next((field for word, field in FIELDS.items() if word in name.lower()), None) for name in names
    }
    if "ids" not in fields.values():
        fields[names[0]] = "ids"
    arrays = {
        name: np.array([getattr(encoding, field) for encoding in encodings])
        for name, field in fields.items()
        if field
    }
    arrays |= {
        name: np.tile(np.arange(width), (len(encodings), 1)) for name in names if "position" in name.lower()
    }
    np.savez(step.folder / "tokens.npz", allow_pickle=False, **arrays)

    cut = sum(bool(encoding.overflowing) for encoding in encodings)
    return Made(
        "tokens.npz",
        [
            f"{len(sentences):,} sentences were padded to {width} tokens"
            + (f"; {cut:,} had to be cut." if cut else ".")
        ],
    )
