"""Unpacks a conda-forge package: fetch_conda_package.py headers|program FOLDER SPEC..."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def fetch_program(folder: Path, *specs: str) -> None:
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=folder, show_progress=False)


async def fetch_headers(folder: Path, *specs: str) -> None:
    # They are the same on every platform, and need no other package.
    found = await rattler.Gateway().query(["conda-forge"], ["linux-64"], specs, recursive=False)
    records = [record for subdir in found for record in subdir]
    if not records:
        sys.exit(f"conda-forge has no package that matches {specs[0]}")
    await rattler.install(records[-1:], target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    fetch = {"headers": fetch_headers, "program": fetch_program}[sys.argv[1]]
    asyncio.run(fetch(Path(sys.argv[2]).absolute(), *sys.argv[3:]))
    os._exit(0)  # rattler's threads can abort an interpreter that is shutting down.
