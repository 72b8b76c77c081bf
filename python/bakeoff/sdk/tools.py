"""Runs a converter that is a program of its own, and tidies what a converter wrote."""

import re
import shlex
import signal
import subprocess
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path


def run_tool(command: Sequence[str | Path], folder: Path, unsupported: str = "") -> str:
    """Returns what it printed, which also goes to the log.

    If it fails, the first line that matches `unsupported` is raised as NotImplementedError.
    """
    print(shlex.join(map(str, command)))
    result = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    said = result.stdout.decode(errors="replace")
    print(said)
    if result.returncode == 0:
        return said
    name = Path(command[0]).name
    if found := unsupported and re.search(f"(?:{unsupported}).{{0,300}}", said):
        raise NotImplementedError(f"{name}: {found[0]}")
    if result.returncode < 0:
        raise RuntimeError(f"{name} was killed by {signal.Signals(-result.returncode).name}")
    errors = re.findall(r"error: (.{0,300})", said) or [
        f"status {result.returncode} after: {said.strip().rpartition(chr(10))[2][:300]}"
    ]
    raise RuntimeError(f"{name}: {errors[0]}")


def edit_archive(file: Path, edit: Callable[[str, bytes], bytes | None]) -> None:
    """Rewrites a zip file. `edit` gets each member's name and bytes, and returns None to leave it out."""
    original = file.rename(file.with_suffix(".original"))
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(file, "w") as new:
        for member in old.infolist():
            if (content := edit(member.filename, old.read(member))) is not None:
                new.writestr(zipfile.ZipInfo(member.filename), content, member.compress_type)
    original.unlink()
