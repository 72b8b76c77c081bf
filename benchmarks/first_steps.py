"""How long a newcomer waits: a clone of the last commit, with empty compiler, package and conversion caches.

System packages that are installed already are not installed again.
"""

import argparse
import os
import subprocess
import time

from bench import ROOT, SCRATCH, print_machine, print_table

STEPS = {
    "build": "cmake --preset release && cmake --build --preset release --parallel $(nproc)",
    "demo": "./dev demo",
    "test": "./dev test",
    "ci": ".ci/run",
}


def measure(step: str) -> list[object]:
    home = SCRATCH / step
    subprocess.run(["git", "clone", "--quiet", ROOT, home / "clone"], check=True)
    caches = {
        name: str(home / name) for name in ("CCACHE_DIR", "UV_CACHE_DIR", "PIP_CACHE_DIR", "BAKEOFF_CACHE")
    }
    start = time.monotonic()
    result = subprocess.run(
        STEPS[step],
        shell=True,
        cwd=home / "clone",
        env=os.environ | caches,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        raise RuntimeError(result.stdout + result.stderr)
    return [f"`{STEPS[step]}`", f"{(time.monotonic() - start) / 60:.1f} min"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=list(STEPS))
    steps = parser.parse_args().steps
    print_machine()
    print_table(["from a fresh clone", "wall time"], map(measure, steps))
