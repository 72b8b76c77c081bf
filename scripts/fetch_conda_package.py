"""Unpacks one conda-forge package, without its dependencies: fetch_conda_package.py SPEC FOLDER."""

import asyncio
import sys
from pathlib import Path

import rattler


async def fetch(spec: str, folder: Path) -> None:
    # Only headers are wanted, and they are the same on every platform.
    found = await rattler.Gateway().query(["conda-forge"], ["linux-64"], [spec], recursive=False)
    records = [record for subdir in found for record in subdir]
    if not records:
        sys.exit(f"conda-forge has no package that matches {spec}")
    await rattler.install(records[-1:], target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], Path(sys.argv[2]).absolute()))
