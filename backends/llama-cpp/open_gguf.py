"""Describes a GGUF file."""

import re

from gguf_tool import GgufTool

from bakeoff.backend import Made, Step
from bakeoff.sources.language_models import describe


def convert(step: Step) -> Made:
    tool = GgufTool(step)
    # A large model comes in parts, which llama.cpp finds by their names.
    stem = re.sub(r"\d{5}-of-\d{5}\.gguf$", "", step.source.name)
    parts = [
        file
        for file in step.source.parent.iterdir()
        if re.fullmatch(re.escape(stem) + r"\d{5}-of-\d{5}\.gguf", file.name)
    ]
    files = [step.source] if stem == step.source.name else parts
    describe(step, files, step.folder, tool.context_tokens, "" if tool.weights == "F32" else tool.weights)
    return Made(step.source.name)
