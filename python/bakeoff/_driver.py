"""Where the C++ driver is, and how to start it."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import IO

DRIVER = Path(__file__).parent / "bin" / "bakeoff"


def get_include() -> str:
    """The folder of the headers that a native adapter is compiled against."""
    return str(Path(__file__).parent / "include")


def environment() -> dict[str, str]:
    return {**os.environ, "BAKEOFF_PYTHON": os.environ.get("BAKEOFF_PYTHON") or sys.executable}


@dataclass(frozen=True)
class Ended:
    status: int
    output: bytes
    error: str
    """It is empty unless the driver reported one, or ended without any output."""


def _relay(stream: IO[bytes]) -> None:
    """Progress goes through sys.stderr, because a notebook does not show the process's own."""
    for line in stream:
        print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)


def call_driver(arguments: list[str], given: bytes = b"") -> Ended:
    """Runs one command with `given` on its stdin. Ctrl-C is passed on, so that it writes what it has."""
    with (
        tempfile.TemporaryFile() as stdin,
        tempfile.TemporaryFile() as stdout,
        tempfile.NamedTemporaryFile() as errors,
    ):
        stdin.write(given)
        stdin.seek(0)
        variables = {"BAKEOFF_HOST": "python"} | environment() | {"BAKEOFF_ERROR_FILE": errors.name}
        with subprocess.Popen(
            [DRIVER, *arguments], env=variables, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
        ) as driver:
            relay = threading.Thread(target=_relay, args=(driver.stderr,), daemon=True)
            relay.start()
            try:
                driver.wait()
            except KeyboardInterrupt:
                driver.send_signal(signal.SIGINT)
                driver.wait()
            finally:
                driver.kill()
            relay.join()
        stdout.seek(0)
        output, reported = stdout.read(), errors.read()
    silent = "" if output else f"the driver ended with status {driver.returncode}"
    return Ended(driver.returncode, output, json.loads(reported)["error"] if reported else silent)
