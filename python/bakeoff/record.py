"""A run's record as typed objects. docs/record.md says what each field means."""

import dataclasses
import html
import json
import os
import subprocess
import types
import typing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from bakeoff._driver import DRIVER

SCHEMA = 1


@dataclass(frozen=True)
class Effective:
    precision: str | None
    device: str | None
    threads: int | None


@dataclass(frozen=True)
class Agreement:
    verdict: Literal["pass", "fail", "inconclusive"]
    max_abs: float
    calls: int
    reason: str
    gate: Literal["numbers", "task", "labels"]
    outputs: list[dict[str, Any]] = field(repr=False)


@dataclass(frozen=True)
class Accuracy:
    top1: float
    top5: float | None
    loss: float | None
    samples: int
    change: dict[str, Any] | None = field(repr=False)
    """From the reference, with intervals and the samples that flipped."""


@dataclass(frozen=True)
class Latency:
    median_s: float
    per_sample_s: float
    min_s: float
    mean_s: float
    p90_s: float | None
    p99_s: float | None
    cpu_s: float
    calls: int


@dataclass(frozen=True)
class Ratio:
    value: float
    low: float
    high: float
    generations: int


@dataclass(frozen=True)
class Setup:
    route: list[str]
    convert_s: float | None
    cached: bool
    start_s: float | None
    load_s: float | None
    first_call_s: float | None
    artifact_bytes: int | None
    installed_bytes: int | None


@dataclass(frozen=True, repr=False)
class Row:
    name: str
    source: str
    backend: str
    function: str
    host: str
    precision: str
    device: str
    threads: int
    concurrency: int
    options: dict[str, str]
    effective: Effective
    computed: str | None
    workload: int
    batch: int
    shapes: dict[str, list[int]]
    status: Literal["ok", "mismatch", "unsupported", "unavailable", "failed", "crashed", "timeout"]
    stage: str
    reason: str
    log: str
    notes: list[str]
    facts: dict[str, str]
    agreement: Agreement | None
    accuracy: Accuracy | None
    latency: Latency | None
    service: dict[str, Any] | None
    ratio: Ratio | None
    versus_best: Ratio | None
    rank: Literal["best", "tie", "unresolved", "slower"] | None
    setup: Setup
    peak_bytes: int | None
    on_device: dict[str, Any] | None
    suspicion: str
    break_even: dict[str, Any] | None
    pipeline: str
    stages: dict[str, dict[str, float]]
    end_to_end: Ratio | None
    explanation: dict[str, Any] | None
    slices: list[dict[str, Any]]

    def __repr__(self) -> str:
        outcome = f"median_s={self.latency.median_s:.3g}" if self.latency else f"reason={self.reason!r}"
        return f"Row({self.name!r}, batch={self.batch}, {self.rank or self.status}, {outcome})"


@dataclass(frozen=True, repr=False)
class Record:
    """Prints as the command line's report."""

    schema: int
    version: str
    exit_code: int
    interrupted: bool
    machine: dict[str, Any]
    runtimes: dict[str, str]
    workloads: list[dict[str, Any]]
    notes: list[str]
    warnings: list[str]
    results: list[Row]
    data: dict[str, Any]
    """The whole record, as parsed from its JSON."""

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        data = json.loads(text)
        if not isinstance(data, dict) or "schema" not in data or "results" not in data:
            raise ValueError("this is not a bakeoff record")
        if data["schema"] > SCHEMA:
            raise ValueError(
                f"the record has schema {data['schema']}, which is past {SCHEMA}; upgrade bakeoff"
            )
        record: Record = _typed(cls, {**data, "data": data})
        return record

    @property
    def winners(self) -> list[Row]:
        """The row ranked best in each workload that has one. Others may be tied with it or unresolved."""
        return [row for row in self.results if row.rank == "best"]

    @property
    def shipped(self) -> Row | None:
        """The row that a tuning chose, if it chose one."""
        winner: int | None = (self.data.get("tuning") or {}).get("winner")
        return None if winner is None else self.results[winner]

    def to_json(self) -> str:
        return json.dumps(self.data)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.to_json())

    def render(self, kind: Literal["html", "markdown", "csv", "trace", "dl-benchmark-csv"]) -> str:
        """As the flag of that name writes it."""
        return self._report(f"--{kind}=-")

    def _report(self, *flags: str) -> str:
        command = [str(DRIVER), "report", "-", *flags]
        return subprocess.run(
            command, input=self.to_json().encode(), capture_output=True, check=True
        ).stdout.decode()

    def __repr__(self) -> str:
        return self._report().rstrip()

    def _repr_html_(self) -> str:
        """In a frame, which keeps the page's styles and the notebook's apart."""
        style = "width: 100%; height: 720px; border: 0; resize: vertical"
        page = html.escape(self.render("html"))
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def load(path: str | os.PathLike[str]) -> Record:
    """Opens a file written by `--json` or `Record.save`."""
    return Record.from_json(Path(path).read_bytes())


def _typed(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, types.UnionType):
        return _typed(typing.get_args(kind)[0], value)
    if typing.get_origin(kind) is list:
        return [_typed(typing.get_args(kind)[0], item) for item in value]
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        return kind(
            **{
                member.name: _typed(member.type, value.get(member.name))
                for member in dataclasses.fields(kind)
            }
        )
    return value
