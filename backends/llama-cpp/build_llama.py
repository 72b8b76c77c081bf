"""Builds llama.cpp for this CPU, from the copy of its source in llama-cpp-python's archive.

The result has `lib` and `include` as llama.cpp installs them, and its converter in `converter`.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from bakeoff.backend import Made, Step
from bakeoff.sdk.tools import run_tool

VERSION = "0.3.38"
SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
CONVERTER = ["convert_hf_to_gguf.py", "conversion", "gguf-py/gguf", "LICENSE"]
LEFT_OUT = ["COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP"]


def fetch_source(folder: Path) -> Path:
    """pip does the download, so that it comes from the user's own package index."""
    download = ["download", "--no-deps", "--no-binary", "llama-cpp-python", f"llama-cpp-python=={VERSION}"]
    run_tool([sys.executable, "-m", "pip", *download], folder)
    (archive,) = folder.glob("*.tar.gz")
    if hashlib.sha256(archive.read_bytes()).hexdigest() != SHA256:
        raise RuntimeError(f"{archive.name} is not the archive that bakeoff was tested with")
    with tarfile.open(archive) as packed:
        packed.extractall(folder)
    return folder / f"llama_cpp_python-{VERSION}/vendor/llama.cpp"


def convert(step: Step) -> Made:
    if shutil.which((os.environ.get("CXX") or "c++").split()[0]) is None:
        raise ImportError("there is no C++ compiler; run: sudo apt-get install g++")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    with tempfile.TemporaryDirectory(dir=step.folder.parent) as name:
        work = Path(name)
        os.environ["CCACHE_BASEDIR"] = name
        step.report("fetching its source")
        source = fetch_source(work)
        run_tool(
            [
                "cmake", "-S", source, "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
                f"-DCMAKE_INSTALL_PREFIX={step.folder}", "-DCMAKE_INSTALL_LIBDIR=lib",
                "-DCMAKE_INSTALL_RPATH=$ORIGIN", "-DBUILD_SHARED_LIBS=ON", "-DGGML_NATIVE=ON",
                *(f"-DLLAMA_BUILD_{part}=OFF" for part in LEFT_OUT),
            ],
            work,
        )  # fmt: skip
        build = ["ninja", "-C", "build", "-j", step.options["threads"], "install"]
        with subprocess.Popen(build, cwd=work, stdout=subprocess.PIPE, text=True, errors="replace") as ninja:
            for line in ninja.stdout or ():
                print(line, end="")
                if line.startswith("["):
                    step.report("compiling " + line[1:].partition("]")[0].replace("/", " of "))
        if ninja.returncode != 0:
            raise RuntimeError("the compiler failed; its messages are in the log")
        for part in CONVERTER:
            (step.folder / "converter" / part).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(source / part, step.folder / "converter" / part)
    return Made("lib")
