"""Stores a GGUF file's weights in a narrower type."""

import re
from pathlib import Path

from gguf_tool import GgufTool

from bakeoff.backend import Made, Step

_USUAL_TYPES = {"fp16": "F16", "bf16": "BF16", "int8": "Q8_0", "int4": "Q4_K_M"}


def convert(step: Step) -> Made:
    precision = step.options["precision"]
    name = step.options.get("quantize", "").upper() or _USUAL_TYPES[precision]
    header = (Path(step.options["runtime"]).parents[1] / "include/llama.h").read_text()
    numbers = dict(re.findall(r"^\s*LLAMA_FTYPE_MOSTLY_(\w+)\s*= (\d+)", header, re.MULTILINE))
    if name not in numbers:
        raise ValueError(f"there is no type {name}; choose from: {', '.join(numbers)}")
    if (own := _precision_of(name)) != precision:
        raise NotImplementedError(f"{name} goes with --precision {own}")
    tool = GgufTool(step)
    if tool.weights not in ("F32", "F16", "BF16"):
        raise NotImplementedError(f"its weights are {tool.weights} already, so it runs only as it is")
    tool.quantize(int(numbers[name]), step.folder / "model.gguf")
    return Made("model.gguf")


def _precision_of(name: str) -> str:
    """Types of five to eight bits count as int8, and narrower ones as int4."""
    floats = {"F16": "fp16", "BF16": "bf16"}
    return floats.get(name) or ("int8" if re.match(r"I?Q[5-8]", name) else "int4")
