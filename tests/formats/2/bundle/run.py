"""Loads the model in this folder, checks its answers against the stored ones, and times it."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from model import Model

HERE = Path(__file__).resolve().parent
SETTINGS = json.loads((HERE / "settings.json").read_bytes())


def stored(call: int, side: str) -> list[Any]:
    files = [HERE / f"reference/{call}/{side}_{index}.npy" for index in range(len(SETTINGS[side + "s"]))]
    arrays = [np.load(file) for file in files]
    return [np.char.decode(a, "utf-8").astype(object) if a.dtype.kind == "S" else a for a in arrays]


def agrees(actual: Any, expected: Any) -> bool:
    if expected.dtype.kind != "f" or actual.shape != expected.shape:
        return bool(np.array_equal(actual, expected))
    scale = float(np.abs(expected[np.isfinite(expected)]).max(initial=0))
    limit = SETTINGS["tolerance"] * scale + (SETTINGS["abs_tolerance"] or 0)
    return bool(np.allclose(actual, expected, rtol=0, atol=limit, equal_nan=True))


def calls_per_s(model: Any) -> float:
    inputs = stored(0, "input")
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < 0.3:
        model(inputs)
        calls += 1
    return calls / (time.perf_counter() - start)


def main() -> None:
    file = HERE / SETTINGS["model"]
    first: Any = Model(file, SETTINGS)
    if SETTINGS["calls"] < 1:
        sys.exit("settings.json lists no stored call, so there are no answers to check")
    for call in range(SETTINGS["calls"]):
        for index, pair in enumerate(zip(first(stored(call, "input")), stored(call, "output"), strict=True)):
            if not agrees(*pair):
                sys.exit(f"output {index} of call {call} differs from the stored one")
    count = SETTINGS["concurrency"]
    others = [first.share() for _ in range(count - 1)]
    with ThreadPoolExecutor(count) as pool:
        rate = sum(pool.map(calls_per_s, [first, *others]))
    print(f"The answers agree. About {rate:,.1f} calls a second, {count} at once.")


if __name__ == "__main__":
    main()
