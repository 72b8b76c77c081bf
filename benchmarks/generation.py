"""Sets bakeoff beside llama-bench on one GGUF file: ./dev bench generation MODEL.gguf LLAMA_BENCH

Each run races the file against itself, so the true ratio is 1. llama-bench then gets the same wall time
for the same pair. Build it from the archive that backends/llama-cpp/build_llama.py names.
"""

import argparse
import json
import math
import subprocess
from pathlib import Path

from bench import Race, median, print_machine, print_table, quantile, race

PROMPT_TOKENS, NEW_TOKENS = 128, 32


def llama_bench(arguments: argparse.Namespace, repeats: int) -> list[tuple[float, float]]:
    """Returns the seconds of the prefill and of the further tokens, for each twin."""
    times = []
    for _ in range(2):
        common = [arguments.llama_bench, "-m", arguments.model, "-t", "2", "-r", str(repeats), "-o", "json"]
        prefill, steps = (
            json.loads(subprocess.run([*common, *test], capture_output=True, check=True).stdout)[0]["avg_ns"]
            / 1e9
            for test in (
                ["-p", str(PROMPT_TOKENS), "-n", "0"],
                ["-p", "0", "-n", str(NEW_TOKENS - 1), "-d", str(PROMPT_TOKENS)],
            )
        )
        times.append((prefill, steps))
    return times


def error(ratio: float) -> float:
    return math.expm1(abs(math.log(ratio)))


def twins(arguments: argparse.Namespace, seed: int, *flags: str) -> Race:
    return race(
        arguments.model, "--threads=2", "--effort=quick", f"--seed={seed}", *flags, backends=["llama-cpp"] * 2
    )


def false_winners(races: list[Race]) -> str:
    return f"{sum(any(row['rank'] == 'slower' for row in run.rows) for run in races)} of {len(races)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("llama_bench", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--turns", type=int, default=20, help="further runs, whose memory fits only one twin")
    arguments = parser.parse_args()
    print_machine()

    races, peers = [], []
    for seed in range(arguments.runs):
        races.append(twins(arguments, seed))
        peers.append(
            llama_bench(
                arguments, max(1, round(races[-1].wall_s / 2 / races[-1].rows[0]["latency"]["median_s"]) - 3)
            )
        )
    own = [run.rows[0]["generation"] for run in races]
    pairs = list(zip(own, peers, strict=True))
    figures = {
        "first token, over llama-bench's": median(each["first_token_s"] / peer[0][0] for each, peer in pairs),
        "tokens/s, over llama-bench's": median(
            each["tokens_per_s"] * peer[0][1] / (NEW_TOKENS - 1) for each, peer in pairs
        ),
        "p90 error of the ratio": quantile((error(run.rows[1]["ratio"]["value"]) for run in races), 0.9),
        "llama-bench's": quantile((error(sum(second) / sum(first)) for first, second in peers), 0.9),
        "wall time, s": median(run.wall_s for run in races),
    }
    print_table(
        [*figures, "false winners"], [[*(f"{value:.3f}" for value in figures.values()), false_winners(races)]]
    )

    memory = f"--max-memory={int(1.8 * races[0].rows[0]['peak_bytes'])}"
    turns = [
        twins(arguments, seed, memory, "--prompt-tokens=32", "--new-tokens=8")
        for seed in range(arguments.turns)
    ]
    took_turns = sum(not run.record["workloads"][0]["interleaved"] for run in turns)
    print_table(["runs that took turns", "false winners"], [[took_turns, false_winners(turns)]])


if __name__ == "__main__":
    main()
