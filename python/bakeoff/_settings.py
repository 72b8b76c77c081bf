"""The keywords of each command, from the table of settings. scripts/generate.py writes this file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypedDict


class RunSettings(TypedDict, total=False):
    config: str | PathLike[str] | None
    backend: str | Sequence[str] | None
    precision: str | float | Sequence[str | float] | None
    device: str | float | Sequence[str | float] | None
    threads: str | float | Sequence[str | float] | None
    pipeline: Any
    batch: str | float | Sequence[str | float] | None
    dim: Mapping[str, Any] | None
    scenario: str | None
    host: str | None
    goal: str | None
    rate: str | float | Sequence[str | float] | None
    concurrency: str | float | Sequence[str | float] | None
    max_latency: float | str | None
    duration: float | str | None
    shape: Mapping[str, Any] | None
    input: Mapping[str, Any] | None
    data: Any
    labels: Any
    class_names: str | PathLike[str] | None
    tokenizer: str | PathLike[str] | None
    text_columns: str | float | Sequence[str | float] | None
    seed: int | None
    state: str | float | Sequence[str | float] | None
    hop: int | None
    overlap: int | None
    sample_rate: int | None
    prompt_tokens: str | float | Sequence[str | float] | None
    new_tokens: int | None
    preset: str | None
    max_pixels: int | None
    exif: str | float | Sequence[str | float] | None
    size: str | float | Sequence[str | float] | None
    fit: str | None
    crop_ratio: float | str | None
    centre: str | float | Sequence[str | float] | None
    anchor: str | float | Sequence[str | float] | None
    fill: str | float | Sequence[str | float] | None
    filter: str | None
    colour: str | float | Sequence[str | float] | None
    bits: int | None
    scale: str | float | Sequence[str | float] | None
    mean: str | float | Sequence[str | float] | None
    std: str | float | Sequence[str | float] | None
    quantise: str | float | Sequence[str | float] | None
    layout: str | float | Sequence[str | float] | None
    dtype: str | float | Sequence[str | float] | None
    size_order: str | float | Sequence[str | float] | None
    task: str | None
    output: str | None
    decode: str | PathLike[str] | None
    min_score: float | str | None
    nms_iou: float | str | None
    pooling: str | None
    metric: str | PathLike[str] | None
    calibration: Any
    calibration_samples: int | None
    max_accuracy_drop: float | str | None
    max_kl: float | str | None
    min_agreement: float | str | None
    effort: str | None
    tolerance: float | str | None
    abs_tolerance: float | str | None
    trust_pickle: bool | None
    no_fallback: bool | None
    time_limit: float | str | None
    timeout: float | str | None
    convert_timeout: float | str | None
    max_memory: int | str | None
    max_slowdown: float | str | None
    max_memory_growth: float | str | None
    max_peak_memory: int | str | None
    on: str | float | Sequence[str | float] | None
    html: str | PathLike[str] | None
    markdown: str | PathLike[str] | None
    csv: str | PathLike[str] | None
    trace: str | PathLike[str] | None
    dl_benchmark_csv: str | PathLike[str] | None
    table: str | PathLike[str] | None
    plots: str | PathLike[str] | None
    out: str | PathLike[str] | None
    keep_samples: bool | None
    quiet: bool | None


class TuneSettings(TypedDict, total=False):
    config: str | PathLike[str] | None
    backend: str | Sequence[str] | None
    precision: str | float | Sequence[str | float] | None
    device: str | float | Sequence[str | float] | None
    threads: str | float | Sequence[str | float] | None
    batch: str | float | Sequence[str | float] | None
    dim: Mapping[str, Any] | None
    scenario: str | None
    host: str | None
    goal: str | None
    rate: str | float | Sequence[str | float] | None
    concurrency: str | float | Sequence[str | float] | None
    max_latency: float | str | None
    duration: float | str | None
    shape: Mapping[str, Any] | None
    input: Mapping[str, Any] | None
    data: Any
    labels: Any
    class_names: str | PathLike[str] | None
    tokenizer: str | PathLike[str] | None
    text_columns: str | float | Sequence[str | float] | None
    seed: int | None
    state: str | float | Sequence[str | float] | None
    hop: int | None
    overlap: int | None
    sample_rate: int | None
    preset: str | None
    max_pixels: int | None
    exif: str | float | Sequence[str | float] | None
    size: str | float | Sequence[str | float] | None
    fit: str | None
    crop_ratio: float | str | None
    centre: str | float | Sequence[str | float] | None
    anchor: str | float | Sequence[str | float] | None
    fill: str | float | Sequence[str | float] | None
    filter: str | None
    colour: str | float | Sequence[str | float] | None
    bits: int | None
    scale: str | float | Sequence[str | float] | None
    mean: str | float | Sequence[str | float] | None
    std: str | float | Sequence[str | float] | None
    quantise: str | float | Sequence[str | float] | None
    layout: str | float | Sequence[str | float] | None
    dtype: str | float | Sequence[str | float] | None
    size_order: str | float | Sequence[str | float] | None
    task: str | None
    output: str | None
    decode: str | PathLike[str] | None
    min_score: float | str | None
    nms_iou: float | str | None
    pooling: str | None
    metric: str | PathLike[str] | None
    calibration: Any
    calibration_samples: int | None
    max_accuracy_drop: float | str | None
    max_kl: float | str | None
    min_agreement: float | str | None
    effort: str | None
    tolerance: float | str | None
    abs_tolerance: float | str | None
    trust_pickle: bool | None
    no_fallback: bool | None
    time_limit: float | str | None
    timeout: float | str | None
    convert_timeout: float | str | None
    max_memory: int | str | None
    max_file_size: int | str | None
    pick: int | None
    on: str | float | Sequence[str | float] | None
    html: str | PathLike[str] | None
    markdown: str | PathLike[str] | None
    csv: str | PathLike[str] | None
    trace: str | PathLike[str] | None
    dl_benchmark_csv: str | PathLike[str] | None
    table: str | PathLike[str] | None
    plots: str | PathLike[str] | None
    keep_samples: bool | None
    quiet: bool | None


class RaceSettings(TypedDict, total=False):
    goal: str | None
    max_latency: float | str | None
    seed: int | None
    effort: str | None
    tolerance: float | str | None
    abs_tolerance: float | str | None
    time_limit: float | str | None
    timeout: float | str | None
    convert_timeout: float | str | None
    max_memory: int | str | None
    max_slowdown: float | str | None
    max_memory_growth: float | str | None
    max_peak_memory: int | str | None
    html: str | PathLike[str] | None
    markdown: str | PathLike[str] | None
    csv: str | PathLike[str] | None
    trace: str | PathLike[str] | None
    dl_benchmark_csv: str | PathLike[str] | None
    table: str | PathLike[str] | None
    plots: str | PathLike[str] | None
    quiet: bool | None


FORMS = {
    "abs-tolerance": "ERROR",
    "anchor": "centre|top-left",
    "backend": "NAME[:KEY=VALUE,...]",
    "batch": "LIST",
    "bits": "N",
    "calibration": "PATH",
    "calibration-samples": "N",
    "centre": "round|floor",
    "class-names": "FILE",
    "colour": "rgb|bgr|grey",
    "concurrency": "LIST",
    "config": "FILE",
    "convert-timeout": "SECONDS",
    "crop-ratio": "RATIO",
    "csv": "FILE",
    "data": "PATH",
    "decode": "NAME|FILE.py",
    "device": "LIST",
    "dim": "NAME=LIST",
    "dl-benchmark-csv": "FILE",
    "dtype": "TYPE",
    "duration": "TIME",
    "effort": "LEVEL",
    "exif": "ignore|apply",
    "fill": "N[,N,N]",
    "filter": "KIND",
    "fit": "KIND",
    "goal": "FIGURE",
    "hop": "N",
    "host": "KIND",
    "html": "FILE",
    "input": "NAME=FILE.npy|3,4",
    "json": "FILE",
    "keep-samples": "",
    "labels": "PATH",
    "layout": "nchw|nhwc",
    "markdown": "FILE",
    "max-accuracy-drop": "PERCENT",
    "max-file-size": "SIZE",
    "max-kl": "ERROR",
    "max-latency": "TIME",
    "max-memory": "SIZE",
    "max-memory-growth": "PERCENT",
    "max-peak-memory": "SIZE",
    "max-pixels": "N",
    "max-slowdown": "PERCENT",
    "mean": "N[,N,N]",
    "metric": "FILE",
    "min-agreement": "RATIO",
    "min-score": "RATIO",
    "new-tokens": "N",
    "nms-iou": "RATIO",
    "no-fallback": "",
    "on": "LIST",
    "out": "DIR",
    "output": "NAME",
    "overlap": "N",
    "pick": "N",
    "pipeline": "LIST",
    "plots": "DIR",
    "pooling": "KIND",
    "precision": "LIST",
    "preset": "NAME",
    "prompt-tokens": "LIST",
    "quantise": "STEP,ZERO",
    "quiet": "",
    "rate": "LIST",
    "sample-rate": "N",
    "scale": "NUMBER",
    "scenario": "KIND",
    "seed": "N",
    "shape": "NAME=1x3x224x224",
    "size": "WxH",
    "size-order": "hw|wh",
    "state": "INPUT=OUTPUT",
    "std": "N[,N,N]",
    "table": "FILE",
    "task": "KIND",
    "text-columns": "A[,B]",
    "threads": "LIST",
    "time-limit": "SECONDS",
    "timeout": "SECONDS",
    "tokenizer": "FILE",
    "tolerance": "ERROR",
    "trace": "FILE",
    "trust-pickle": "",
    "verbose": "",
}
REPEATED = [
    "backend",
    "batch",
    "concurrency",
    "device",
    "dim",
    "input",
    "on",
    "pipeline",
    "precision",
    "prompt-tokens",
    "rate",
    "shape",
    "state",
    "text-columns",
    "threads",
]
