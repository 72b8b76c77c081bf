"""Turns text into a GGUF model's tokens, and back."""

from gguf_tool import GgufTool

from bakeoff.backend import Made, Step
from bakeoff.sources.language_models import answer_request


def convert(step: Step) -> Made:
    tool = GgufTool(step)
    return answer_request(step, tool.encode, tool.decode)
