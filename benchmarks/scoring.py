"""What scoring costs beyond the inference itself: ./dev bench scoring IMAGES LABELS MODEL..."""

import argparse
from pathlib import Path

from bench import median, print_machine, print_table, race

REPEATS = 7


def measure(model: Path, flags: list[str], threads: int) -> list[str]:
    rows = [
        race(model, *flags, f"--threads={threads}", "--effort=quick", backends=["onnxruntime"]).rows[0]
        for _ in range(REPEATS)
    ]
    walls = [row["accuracy"]["wall_s"] for row in rows]
    calls = [row["accuracy"]["inference_s"] for row in rows]
    raced = [row["latency"]["per_sample_s"] * row["accuracy"]["samples"] for row in rows]
    return [
        model.parent.name if model.stem == "model" else model.stem,
        str(threads),
        f"{median(walls):.3f} s",
        *(
            f"{median(wall / own for wall, own in zip(walls, base, strict=True)):.2f}"
            for base in (calls, raced)
        ),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images")
    parser.add_argument("labels")
    parser.add_argument("models", nargs="+", type=Path)
    options = parser.parse_args()
    print_machine()
    flags = [f"--data={options.images}", f"--labels={options.labels}"]
    print_table(
        ["Model", "Threads", "Scoring", "Over its own calls", "Over the raced median"],
        (measure(model, flags, threads) for model in options.models for threads in (1, 2)),
    )
