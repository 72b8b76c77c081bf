"""A run's record as typed objects. docs/record.md says what each field means."""

import dataclasses
import html
import json
import os
import types
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bakeoff._driver import call_driver
from bakeoff._record_types import RecordFields, RowFields

SCHEMA = 1


@dataclass(frozen=True, repr=False)
class Row(RowFields):
    def __repr__(self) -> str:
        outcome = f"median_s={self.latency.median_s:.3g}" if self.latency else f"reason={self.reason!r}"
        return f"Row({self.name!r}, batch={self.batch}, {self.rank or self.status}, {outcome})"


@dataclass(frozen=True, repr=False)
class Record(RecordFields):
    """Prints as the command line's report."""

    results: list[Row]
    data: dict[str, Any]
    """The whole record, as parsed from its JSON."""

    @classmethod
    def from_json(cls, text: str | bytes) -> "Record":
        return cls.from_data(json.loads(text))

    @classmethod
    def from_data(cls, data: Any) -> "Record":
        if not isinstance(data, dict) or "schema" not in data or "results" not in data:
            raise ValueError("this is not a bakeoff record")
        if data["schema"] > SCHEMA:
            raise ValueError(
                f"the record has schema {data['schema']}, which is past {SCHEMA}; upgrade bakeoff"
            )
        if "decisions" not in data:
            data["decisions"] = json.loads(_report(json.dumps(data), "--json=-"))["decisions"]
        record: Record = _typed(cls, {**data, "data": data})
        return record

    @property
    def winners(self) -> list[Row]:
        """The row to ship for each workload that has one."""
        own = [decision for decision in self.decisions if decision.workload is not None]
        return [self.results[decision.ship] for decision in own if decision.ship is not None]

    @property
    def shipped(self) -> Row | None:
        """The row that a tuning chose, if it chose one."""
        winner: int | None = (self.data.get("tuning") or {}).get("winner")
        return None if winner is None else self.results[winner]

    def to_json(self) -> str:
        return json.dumps(self.data)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Raises FileExistsError in place of replacing a file that is not a record."""
        file = Path(path)
        if file.is_file() and file.stat().st_size > 0:
            try:
                load(file)
            except ValueError:
                raise FileExistsError(f"{file} is not a bakeoff record, and would be lost") from None
        file.write_text(self.to_json())

    def render(
        self, kind: Literal["text", "html", "markdown", "csv", "table", "trace", "dl-benchmark-csv"]
    ) -> str:
        """As the flag of that name writes it. "text" is all that --verbose prints."""
        return _report(self.to_json(), "--verbose" if kind == "text" else f"--{kind}=-")

    def __repr__(self) -> str:
        return _report(self.to_json()).rstrip()

    def _repr_html_(self) -> str:
        """In a frame, which keeps the page's styles and the notebook's apart."""
        style = "width: 100%; height: 720px; border: 0; resize: vertical"
        page = html.escape(self.render("html"))
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def load(path: str | os.PathLike[str]) -> Record:
    """Opens a file written by `--json` or `Record.save`."""
    return Record.from_json(Path(path).read_bytes())


def _report(record: str, *flags: str) -> str:
    ended = call_driver(["report", "-", *flags], record.encode())
    if ended.error:
        raise ValueError(ended.error)
    return ended.output.decode()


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
