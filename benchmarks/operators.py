"""Runs the ONNX project's operator test cases through `bakeoff run`, beside each runtime called directly.

Directly means through its Python package, judged by the case's own tolerances. bakeoff is given the case's
relative tolerance, and no fallback route. Nothing is timed, so cases run side by side.
"""

import argparse
import collections
import json
import os
import subprocess
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import openvino
from bench import COMMAND, SCRATCH, print_machine, print_table
from onnx import numpy_helper
from onnx.backend.test.case import node

BACKENDS = ["onnxruntime", "openvino"]
CASES: dict[str, Any] = {}


def serialised(value: Any, declared: onnx.ValueInfoProto) -> bytes:
    if isinstance(value, onnx.TensorProto):
        return bytes(value.SerializeToString())
    writers: dict[str | None, Any] = {
        "sequence_type": numpy_helper.from_list,
        "optional_type": numpy_helper.from_optional,
        "map_type": numpy_helper.from_dict,
        "tensor_type": lambda array, name: numpy_helper.from_array(np.asarray(array), name),
    }
    return bytes(writers[declared.type.WhichOneof("value")](value, declared.name).SerializeToString())


def plain(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value if value is None or isinstance(value, list) else np.asarray(value)


def matches(got: Any, want: Any, case: Any) -> bool:
    if isinstance(want, list):
        return (
            isinstance(got, list)
            and len(got) == len(want)
            and all(map(matches, got, want, [case] * len(want)))
        )
    if want is None:
        return got is None
    got, want = np.asarray(got), np.asarray(want)
    if want.dtype.kind in "OU":
        return bool(got.shape == want.shape and got.tolist() == want.tolist())
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return False
    return bool(
        np.array_equal(got, want)
        if want.dtype.kind in "biu"
        else np.allclose(got, want, case.rtol, case.atol, equal_nan=True)
    )


def call_directly(backend: str, path: Path, feed: dict[str, Any]) -> list[Any]:
    if backend == "onnxruntime":
        return list(onnxruntime.InferenceSession(path).run(None, feed))
    compiled = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    used = {name for port in compiled.inputs for name in port.get_names()}
    return list(compiled({name: value for name, value in feed.items() if name in used}).values())


def is_right_directly(backend: str, path: Path, case: Any) -> bool:
    """In a process of its own, since a runtime may crash."""
    if (child := os.fork()) != 0:
        return os.waitpid(child, 0)[1] == 0
    try:
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        inputs, outputs = case.data_sets[0]
        feed = {
            declared.name: plain(value)
            for declared, value in zip(case.model.graph.input, inputs, strict=True)
        }
        os._exit(0 if matches(call_directly(backend, path, feed), list(map(plain, outputs)), case) else 1)
    finally:
        os._exit(1)


def judge(name: str, elementwise: bool) -> list[tuple[str, bool, bool, str]]:
    """For each backend: whether it is right by itself, whether bakeoff passes it, and bakeoff's reason."""
    case, folder = CASES[name], SCRATCH / name
    folder.mkdir()
    onnx.save(case.model, folder / "model.onnx")
    for stem, values, declared in zip(
        ("input", "output"), case.data_sets[0], (case.model.graph.input, case.model.graph.output), strict=True
    ):
        for index, value in enumerate(values):
            (folder / f"{stem}_{index}.pb").write_bytes(serialised(value, declared[index]))
    flags = [
        f"--data={folder}",
        f"--tolerance={case.rtol}",
        "--no-fallback",
        "--effort=quick",
        "--threads=1",
        "--json=-",
        "--quiet",
    ]
    flags += [f"--abs-tolerance={case.atol}"] if elementwise else []
    run = subprocess.run(
        [COMMAND, "run", folder / "model.onnx", *flags], capture_output=True, text=True, check=False
    )
    rows = {row["backend"]: row for row in json.loads(run.stdout)["results"]} if run.stdout else {}
    outcomes = []
    for backend in BACKENDS:
        row = rows.get(backend, {"status": "refused", "reason": run.stderr.strip()})
        passed = row["status"] == "ok" and row["agreement"]["verdict"] == "pass"
        outcomes.append(
            (backend, is_right_directly(backend, folder / "model.onnx", case), passed, row["reason"])
        )
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the cases whose names hold one of these")
    parser.add_argument(
        "--elementwise", action="store_true", help="give bakeoff the case's absolute tolerance too"
    )
    arguments = parser.parse_args()
    wanted = arguments.names or [""]
    print_machine()
    with warnings.catch_warnings(action="ignore"):
        CASES.update(
            {
                case.name: case
                for case in node.collect_testcases()
                if any(word in case.name for word in wanted)
            }
        )
    counts: collections.Counter[tuple[str, bool, bool]] = collections.Counter()
    with ProcessPoolExecutor() as pool:
        for name, outcomes in zip(
            CASES, pool.map(judge, CASES, [arguments.elementwise] * len(CASES)), strict=True
        ):
            for backend, is_right, passed, reason in outcomes:
                counts[backend, is_right, passed] += 1
                if is_right != passed:
                    print(
                        f"{name} on {backend}: {'passed, wrong by itself' if passed else reason[:200]}",
                        flush=True,
                    )
    print_table(
        [
            "runtime",
            "cases",
            "right by itself",
            "of which bakeoff passes",
            "not right by itself",
            "of which bakeoff passes",
        ],
        (
            [
                backend,
                len(CASES),
                *(
                    n
                    for right in (True, False)
                    for n in (
                        counts[backend, right, True] + counts[backend, right, False],
                        counts[backend, right, True],
                    )
                ),
            ]
            for backend in BACKENDS
        ),
    )


if __name__ == "__main__":
    main()
