"""Where the C++ driver is, and how to start it."""

import os
import sys
from pathlib import Path

DRIVER = Path(__file__).parent / "bin" / "bakeoff"


def environment() -> dict[str, str]:
    return {**os.environ, "BAKEOFF_PYTHON": os.environ.get("BAKEOFF_PYTHON") or sys.executable}
