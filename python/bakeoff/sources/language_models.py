"""What a backend's steps need in order to open a language model and to tokenise for it."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from bakeoff.backend import Made, Step


def describe(
    step: Step, files: Iterable[Path], folder: Path, context_tokens: int | None, weights: str = ""
) -> None:
    """Links the model's files into `folder`, and writes the import step's description.

    `weights` names their type if they are to be judged as a lower precision.
    """
    folder.mkdir(exist_ok=True)
    size = 0
    for file in files:
        (folder / file.name).symlink_to(file.resolve())
        size += file.stat().st_size
    description = {"context_tokens": context_tokens, "weights": weights, "file_bytes": size}
    (step.folder / "description.json").write_text(json.dumps({"inputs": [], "outputs": []} | description))


def answer_request(
    step: Step, encode: Callable[[str, bool], list[int]], decode: Callable[[list[int]], str]
) -> Made:
    """Does a tokenizer step's work. `encode` is told whether to add the model's special tokens."""
    request = json.loads(step.options["request"])
    plain, marked = (encode("a", adds_special) for adds_special in (False, True))
    answer = {
        "lead": marked[: marked.index(plain[0])] if plain and plain[0] in marked else [],
        "tokens": [encode(text, False) for text in request["texts"]],
        "texts": [decode(tokens) if tokens else "" for tokens in request["tokens"]],
    }
    (step.folder / "tokens.json").write_text(json.dumps(answer))
    return Made("tokens.json")
