"""C++ files of a race: what they declare, and how they are compiled."""

import ctypes
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from bakeoff import get_include
from bakeoff.backend import SourceError

_USUAL_FLAGS = ["-std=c++20", "-O3", "-march=native", "-pthread", "-fPIC", "-fvisibility=hidden"]


def run_compiler(flags: str, *arguments: str | Path) -> None:
    """Raises ImportError if there is no compiler, and SourceError with its first complaint."""
    compiler = shlex.split(os.environ.get("CXX") or "c++")
    if shutil.which(compiler[0]) is None:
        raise ImportError(f"there is no C++ compiler ({compiler[0]}); run: sudo apt-get install g++")
    # The user's flags come last, so that they override ours and can name libraries.
    command = [*compiler, *_USUAL_FLAGS, f"-I{get_include()}", *arguments, *shlex.split(flags)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    print(result.stderr)
    if result.returncode != 0:
        lines = result.stderr.splitlines() or ["the compiler failed"]
        raise SourceError(next((line for line in lines if "error" in line), lines[-1]))


def describe_tools(flags: str) -> str:
    """One line that changes with the compiler, and with the files and libraries that the flags name."""
    words = [*shlex.split(os.environ.get("CXX") or "c++"), *shlex.split(flags)]
    joined = re.sub(r"(^|\0)(-[Ll])\0", r"\1\2", "\0".join(words)).split("\0")
    folders = [Path(word[2:]) for word in joined if word.startswith("-L")]
    files = [Path(shutil.which(words[0]) or ""), *map(Path, words[1:])]
    for name in (word[2:] for word in joined if word.startswith("-l")):
        files += [folder / f"lib{name}{ending}" for folder in folders for ending in (".a", ".so")]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if os.path.isfile(file)]
    return ascii((words, stamps))


def _code_of(file: Path) -> str:
    return re.sub(r"//.*|/\*(?s:.*?)\*/", "", file.read_text(errors="replace"))


def candidates_in(file: Path) -> list[tuple[str, bool]]:
    """Each one's name, and whether it mutates. They are read from the text, so a broken file has rows too."""
    found = re.findall(r"\bBAKEOFF_(MUTATING_)?CANDIDATE\s*\(\s*(\w+)\s*\)", _code_of(file))
    if not found:
        raise SourceError(f"{file.name} has no BAKEOFF_CANDIDATE(function)")
    return [(name, bool(mutates)) for mutates, name in found]


def inputs_in(file: Path) -> tuple[str, list[int]]:
    """The name of the function that makes them, and its sizes."""
    found = re.search(r"\bBAKEOFF_INPUTS\s*\(([^)]*)\)", _code_of(file))
    if not found:
        raise SourceError(
            "it has no BAKEOFF_INPUTS(function); add one, or name it from Python with bakeoff.cpp"
        )
    name, *sizes = found[1].replace("'", "").split(",")
    try:
        return name.strip(), [int(float(size)) for size in sizes]
    except ValueError:
        raise SourceError("the sizes in BAKEOFF_INPUTS must be plain numbers") from None


def write_inputs(file: Path, files: dict[int, Path], folder: Path) -> None:
    """`files` has a place for each size."""
    library = folder / "inputs.so"
    run_compiler("-O1", "-shared", file, "-o", library)
    write = ctypes.CDLL(str(library)).bakeoff_race_inputs
    write.argtypes, write.restype = [ctypes.c_int64, ctypes.c_char_p], ctypes.c_bool
    for size, path in files.items():
        if not write(size, os.fsencode(path)):
            raise OSError(f"cannot write {path}")
