"""The types of a record, from docs/record.schema.json. scripts/generate.py writes this file."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Generation:
    first_token_s: float | None
    first_token_low_s: float | None
    first_token_high_s: float | None
    tokens_per_s: float | None
    tokens_per_s_low: float | None
    tokens_per_s_high: float | None
    bits_per_weight: float | None
    cache: str
    activations: str
    private_bytes: int
    mapped_bytes: int
    continuation: str


@dataclass(frozen=True)
class Effective:
    precision: str | None
    device: str | None
    threads: int | None


@dataclass(frozen=True)
class Agreement:
    verdict: Literal["pass", "fail", "inconclusive"]
    max_abs: float | None
    calls: int
    reason: str
    gate: str
    kl: float | None
    limits: list[str]
    outputs: list[dict[str, Any]]


@dataclass(frozen=True)
class Accuracy:
    metric: str
    value: float | None
    low: float | None
    high: float | None
    lower_is_better: bool
    top1: float | None
    top5: float | None
    loss: float | None
    samples: int
    output: str
    change: dict[str, Any] | None
    wall_s: float | None
    inference_s: float | None
    figures: list[dict[str, Any]]
    classes: list[dict[str, Any]]


@dataclass(frozen=True)
class Latency:
    median_s: float | None
    per_sample_s: float | None
    min_s: float | None
    mean_s: float | None
    p90_s: float | None
    p99_s: float | None
    cpu_s: float | None
    calls: int


@dataclass(frozen=True)
class Ratio:
    value: float | None
    low: float | None
    high: float | None
    generations: int
    load_dependent: bool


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


@dataclass(frozen=True)
class RowFields:
    name: str
    source: str
    backend: str
    host: str
    precision: str
    stored_precision: str
    device: str
    threads: int
    concurrency: int
    service: dict[str, Any] | None
    function: str
    suspicion: str
    varied: dict[str, Any] | None
    generation: Generation | None
    rate: float | None
    rate_trials: list[dict[str, Any]]
    on_device: dict[str, Any] | None
    sketch: list[list[float | None]]
    options: dict[str, str]
    copy: int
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
    cautions: list[str]
    facts: dict[str, str]
    agreement: Agreement | None
    accuracy: Accuracy | None
    changed: list[dict[str, Any]]
    latency: Latency | None
    ratio: Ratio | None
    versus_best: Ratio | None
    rank: Literal["best", "tie", "unresolved", "slower"] | None
    setup: Setup
    peak_bytes: int | None
    break_even: dict[str, Any] | None
    pipeline: str
    stage_names: list[str]
    stages: dict[str, dict[str, Any]]
    end_to_end: Ratio | None
    explanation: dict[str, Any] | None
    longer_sketches: list[list[list[float | None]]]
    slices: list[dict[str, Any]]


@dataclass(frozen=True)
class Caveat:
    kind: Literal[
        "unsettled",
        "untried",
        "faster_unverified",
        "faster_suspicious",
        "faster_unfit",
        "late_calls",
        "slows_down",
        "faster_erratic",
        "wrong_function",
    ]
    text: str


@dataclass(frozen=True)
class Decision:
    workload: int | None
    ship: int | None
    why: Literal[
        "speed",
        "no_rival",
        "precision",
        "memory",
        "size",
        "level",
        "default_stands",
        "picked",
        "by_workload",
        "requirement",
        "unverified",
        "nothing_ran",
    ]
    text: str
    caveats: list[Caveat]


@dataclass(frozen=True)
class RecordFields:
    schema: int
    version: str
    build: str
    created: str
    command: list[str]
    exit_code: int
    interrupted: bool
    machine: dict[str, Any]
    conditions: dict[str, Any]
    method: dict[str, Any]
    runtimes: dict[str, str]
    sources: list[dict[str, Any]]
    workloads: list[dict[str, Any]]
    wall_s: dict[str, float | None]
    notes: list[str]
    cautions: list[str]
    warnings: list[str]
    roofline: dict[str, Any] | None
    photos: dict[str, Any] | None
    tuning: dict[str, Any] | None
    gpus: list[dict[str, Any]]
    name: str
    on: str
    labels: dict[str, str]
    decisions: list[Decision]
