"""Calls the functions of gguf_tool.cpp, which it compiles first.

llama.cpp passes large structs by value and often changes them, so only compiled code can call it safely.
"""

import ctypes
import tempfile
from pathlib import Path

from build_adapter import compile_flags

from bakeoff.backend import SourceError, Step
from bakeoff.sdk.native import compile_adapter

_MOST_TEXT_BYTES = 1 << 16


class GgufTool:
    """It opens the step's source."""

    def __init__(self, step: Step) -> None:
        runtime, self._file = step.options["runtime"], bytes(step.source)
        with tempfile.TemporaryDirectory(dir=step.folder.parent) as folder:
            source = Path(__file__).with_name("gguf_tool.cpp")
            made = compile_adapter(
                source, Path(folder), compile_flags(runtime), Path(runtime).parent, ["llama"]
            )
            self._library = ctypes.CDLL(f"{folder}/{made.file}")
        for name in ("gguf_tool_open", "gguf_tool_weights"):
            getattr(self._library, name).restype = ctypes.c_char_p
        if fault := self._library.gguf_tool_open(self._file):
            raise SourceError(fault.decode(errors="replace").strip())
        self.weights: str = (
            self._library.gguf_tool_weights().decode().removeprefix("all ").removeprefix("(guessed) ")
        )
        self.context_tokens: int = self._library.gguf_tool_context()

    def encode(self, text: str, adds_special: bool) -> list[int]:
        data = text.encode()
        tokens = (ctypes.c_int32 * (3 * len(data) + 16))()
        count = self._library.gguf_tool_encode(data, len(data), tokens, len(tokens), adds_special)
        return list(tokens[: max(0, count)])

    def decode(self, tokens: list[int]) -> str:
        text = ctypes.create_string_buffer(_MOST_TEXT_BYTES)
        count = self._library.gguf_tool_decode(
            (ctypes.c_int32 * len(tokens))(*tokens), len(tokens), text, len(text)
        )
        return text.raw[: max(0, count)].decode(errors="replace")

    def quantize(self, type_number: int, file: Path) -> None:
        if self._library.gguf_tool_quantize(self._file, bytes(file), type_number) != 0:
            raise RuntimeError("llama.cpp could not quantise it; the log says why")
