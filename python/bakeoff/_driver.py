"""Where the C++ driver is, and how to start it."""

import os
import sys
from pathlib import Path

DRIVER = Path(__file__).parent / "bin" / "bakeoff"


def get_include() -> str:
    """The folder of the headers that a native adapter is compiled against."""
    return str(Path(__file__).parent / "include")


def environment() -> dict[str, str]:
    return {**os.environ, "BAKEOFF_PYTHON": os.environ.get("BAKEOFF_PYTHON") or sys.executable}
