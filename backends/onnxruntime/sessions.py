"""Opens sessions as the candidate's options say, and reads ONNX Runtime's profiler."""

import json
import tempfile
from pathlib import Path
from typing import Any

import onnxruntime

from bakeoff.backend import Step
from bakeoff.sources.operators import PRECISIONS, Operator, profiling_turns

_Level = onnxruntime.GraphOptimizationLevel
_LEVELS = {
    "all": _Level.ORT_ENABLE_ALL,
    "extended": _Level.ORT_ENABLE_EXTENDED,
    "basic": _Level.ORT_ENABLE_BASIC,
    "none": _Level.ORT_DISABLE_ALL,
}

Event = dict[str, Any]


def options_for(optimize: str, threads: int = 1) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = _LEVELS[optimize]
    options.intra_op_num_threads = threads
    return options


def open_session(file: Path, options: Any) -> Any:
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])


def feed_for(session: Any, call: dict[str, Any]) -> dict[str, Any]:
    """An exporter may have dropped an input that the model does not use."""
    return {entry.name: call[entry.name] for entry in session.get_inputs()}


def profiled_calls(step: Step, file: Path, options: Any, *, repeat: bool) -> list[list[Event]]:
    """For each call of the step's first sample, an event for each node that ran."""
    options.enable_profiling = True
    options.profile_file_prefix = str(Path(tempfile.mkdtemp()) / "profile")
    session = open_session(file, options)
    feed = feed_for(session, next(step.named_calls()))
    for _ in profiling_turns() if repeat else [0]:
        session.run(None, feed)
    calls: list[list[Event]] = [[]]
    # An event is written when it ends, so a call's follows its nodes'.
    for event in json.loads(Path(session.end_profiling()).read_bytes()):
        if event["name"] == "model_run":
            calls.append([])
        elif event["name"].endswith("_kernel_time"):
            calls[-1].append(event)
    return calls[:-1]


def operators_in(calls: list[list[Event]]) -> list[Operator]:
    """A node in a loop counts once, with the time of all its turns. An If or a Loop has only its own time."""
    operators: dict[tuple[str, str], Operator] = {}
    for number, events in enumerate(calls):
        outermost: list[Event] = []
        for event in events:
            # An event is written when it ends, so it follows those of its subgraphs.
            inner_us = 0
            while outermost and outermost[-1]["ts"] >= event["ts"]:
                inner_us += outermost.pop()["dur"]
            outermost.append(event)
            name, details = event["name"].removesuffix("_kernel_time"), event["args"]
            operator = operators.setdefault(
                (name, details["node_index"]),
                Operator(name, details["op_name"], _precision_of(details), seconds=[0.0] * len(calls)),
            )
            operator.seconds[number] += max(0, event["dur"] - inner_us) / 1e6
    return list(operators.values())


def operators_of(step: Step, file: Path) -> list[Operator]:
    """Returns the nodes that really run, once the session has optimised the graph."""
    return operators_in(profiled_calls(step, file, options_for(step.options["optimize"]), repeat=False))


def _precision_of(details: Event) -> str:
    if details["op_name"].startswith("DynamicQuantize"):  # They take floats.
        return "int8"
    first = next((kind for entry in details["input_type_shape"] for kind in entry), "")
    return PRECISIONS.get("float32" if first == "float" else first, "")
