"""A Trial runs the commands of one path, and keeps all that they said and made."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parent


class Failed(Exception):
    """The path does not work, or misses its target."""


class Skipped(Exception):
    """This machine lacks what the path needs."""


@dataclass
class Trial:
    device: str
    threads: int
    deadline: float
    log: list[str] = field(default_factory=list)
    records: list[Any] = field(default_factory=list)

    def python(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, *map(str, arguments)]
        self.log.append("$ python " + " ".join(command[1:]))
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdout=pipe, stderr=pipe, text=True, errors="replace", cwd=KIT
        ) as process:
            try:
                output, errors = process.communicate(timeout=max(0, self.deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGINT)  # bakeoff then writes the results so far.
                try:
                    output, errors = process.communicate(timeout=5)
                finally:
                    process.kill()
                errors += "\nIt was interrupted at the kit's time limit."
        self.log.append(errors)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def bakeoff(self, *arguments: object) -> list[Any]:
        """Returns the rows of its record, whatever became of them."""
        file = Path(os.environ["BAKEOFF_CACHE"], f"record-{uuid.uuid4()}.json")
        ended = self.python("-P", "-m", "bakeoff", *arguments, "--verbose", f"--json={file}")
        self.log.append(ended.stdout)
        if not file.exists():
            raise Failed(
                ended.stderr.strip().rpartition("\n")[2] or f"it ended with status {ended.returncode}"
            )
        self.records.append(record := json.loads(file.read_bytes()))
        for log in sorted({row["log"] for row in record["results"] if row["log"]}):
            self.log.append(Path(log).read_text(errors="replace")[-20_000:] if Path(log).exists() else log)
        if record["interrupted"]:
            raise Failed("it was not done within the kit's time limit")
        return list(record["results"])

    def run(self, *arguments: object, effort: str = "quick") -> list[Any]:
        """Returns the rows of `bakeoff run`, once each has agreed."""
        return agreed(self.bakeoff("run", *arguments, f"--threads={self.threads}", f"--effort={effort}"))

    def last_report(self) -> str:
        return " ".join(next(text for text in reversed(self.log) if " effort" in text).split())


def agreed(rows: list[Any]) -> list[Any]:
    faults = [
        f"{row['name']}: {row['reason'] or row['agreement']['reason']}"
        for row in rows
        if row["status"] != "ok" or row["agreement"]["verdict"] != "pass"
    ]
    if faults:
        raise Failed("; ".join(dict.fromkeys(faults)))
    return rows
