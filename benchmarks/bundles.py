"""What a bundle's Python class adds to the work that it does: ./dev bench bundles 'BUNDLE SAMPLES'...

SAMPLES is a folder of photos, or a file with a text or a pair on each line. Each call of `Predictor` is timed
whole, and so are the parts within it that any application needs: the runtime's call, and the library for
photos or the tokenizer.
"""

import argparse
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench import median, print_machine, print_table

from bakeoff.backend import import_file

SECONDS = 5


class Parts:
    def __init__(self) -> None:
        self.seconds = 0.0

    def timed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments)
            self.seconds += time.perf_counter() - start
            return result

        return call


def measure(bundle: str, data: str) -> list[str]:
    predict, parts = import_file(Path(bundle, "predict.py"), "measured").Predictor(), Parts()
    samples: list[Any]
    if Path(data).is_dir():
        samples = sorted(Path(data).iterdir())[:64]
        library = predict._library._library
        for name in ("bakeoff_photos_prepare", "bakeoff_photos_answer"):
            setattr(library, name, parts.timed(getattr(library, name)))
    else:
        samples = [tuple(line.split("\t")) for line in Path(data).read_text().splitlines()[:64]]
        predict.encoder.encode = parts.timed(predict.encoder.encode)
    predict(samples)
    predict.model.loads = {shapes: parts.timed(model) for shapes, model in predict.model.loads.items()}

    calls: list[tuple[float, float]] = []
    end = time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        parts.seconds, start = 0, time.perf_counter()
        predict(samples[len(calls) % len(samples)])
        calls.append((time.perf_counter() - start, parts.seconds))
    settings = predict.model.settings
    return [
        Path(bundle).name,
        f"{settings['backend']}, {settings['precision']}",
        f"{median(whole for whole, _ in calls) * 1e3:.2f} ms",
        f"{median(whole - own for whole, own in calls) * 1e6:.0f} µs",
        f"{median(whole / own - 1 for whole, own in calls):.1%}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundles", nargs="+", type=shlex.split, help="a bundle and its samples")
    bundles = parser.parse_args().bundles
    print_machine()
    print_table(
        ["Bundle", "Shipped", "A call", "The class adds", "Share"], (measure(*each) for each in bundles)
    )
