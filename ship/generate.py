"""Answers a prompt with the language model in this folder, always taking the likeliest token.

generator.py is the class that was timed. An application can call `generate`, or that class itself.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from generator import Generator

HERE = Path(__file__).resolve().parent
SETTINGS = json.loads((HERE / "settings.json").read_bytes())


def load(context_tokens: int = 2048) -> Any:
    """A prompt and its answer may have `context_tokens` between them."""
    options = SETTINGS["options"] | {"context-tokens": str(context_tokens)}
    return Generator(HERE / SETTINGS["model"], SETTINGS | {"options": options})


def generate(generator: Any, prompt: list[int], most: int, ends: set[int]) -> Iterator[int]:
    generator.reset()
    tokens = prompt
    for _ in range(most):
        tokens = [int(generator.append(np.array(tokens, np.int64)).argmax())]
        if tokens[0] in ends:
            return
        yield tokens[0]


def end_tokens(tokenizer: Any) -> set[int]:
    ends = {tokenizer.eos_token_id}
    for name in ("generation_config.json", "config.json"):
        if (file := HERE / "model" / name).exists():
            ends.update(np.ravel(json.loads(file.read_bytes()).get("eos_token_id")).tolist())
    return ends


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=256, help="the most new tokens")
    parser.add_argument(
        "--raw", action="store_true", help="continue the text, without the model's chat template"
    )
    arguments = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(HERE / "model", trust_remote_code=False)
    if tokenizer.chat_template and not arguments.raw:
        messages = [{"role": "user", "content": arguments.prompt}]
        prompt = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=True)[
            "input_ids"
        ]
    else:
        prompt = tokenizer(arguments.prompt)["input_ids"]
    streamer = transformers.TextStreamer(tokenizer)
    for token in generate(
        load(len(prompt) + arguments.tokens), prompt, arguments.tokens, end_tokens(tokenizer)
    ):
        streamer.put(np.array([token]))
    streamer.end()


if __name__ == "__main__":
    main()
