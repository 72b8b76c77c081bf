"""Converts a transformers model to GGUF in fp32, with llama.cpp's own script."""

import sys
from pathlib import Path

from bakeoff.backend import Made, Step
from bakeoff.sdk.tools import run_tool


def convert(step: Step) -> Made:
    script = Path(step.options["runtime"]).parents[1] / "converter/convert_hf_to_gguf.py"
    arguments: list[str | Path] = [step.source, "--outtype", "f32", "--outfile", step.folder / "model.gguf"]
    run_tool(
        [sys.executable, script, *arguments],
        step.folder,
        r"Model \S+ is not supported|BPE pre-tokenizer was not recognized",
    )
    return Made("model.gguf")
