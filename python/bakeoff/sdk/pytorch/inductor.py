"""What the two backends that compile with TorchInductor share."""

import os
import shutil
import tempfile
from pathlib import Path

from bakeoff.sdk.native import require_python_headers


def use_empty_cache() -> Path:
    """With the user's own cache a compilation could look free. Call this before importing torch."""
    if shutil.which(os.environ.get("CXX") or "g++") is None:
        raise ImportError("TorchInductor needs a C++ compiler; run: sudo apt-get install g++")
    folder = os.environ["TORCHINDUCTOR_CACHE_DIR"] = tempfile.mkdtemp()
    # Its precompiled headers go in the temporary folder, and cost more than they save for one model.
    os.environ["TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS"] = "0"
    return Path(folder)


def require_cuda_toolkit() -> None:
    """PyTorch's wheels bring CUDA's libraries, and AOTInductor compiles against the toolkit's headers."""
    from torch.utils.cpp_extension import CUDA_HOME

    if CUDA_HOME is None:
        raise ImportError(
            "AOTInductor needs the CUDA toolkit; install it, and put nvcc on the PATH or set CUDA_HOME"
        )
    require_python_headers("Triton")
