"""Whether racing beside a rival changes what is measured: interleaved medians over long solo runs'."""

import argparse

import models
from bench import bare_loop_s, median, print_machine, print_table, quantile, race

RIVALS = {"spinning": "scripted:spin=2,work=100000", "cache-thrashing": "scripted:thrash=128"}


def measure(name: str, model: models.Model, threads: int, repeats: int) -> list[object]:
    solo_s = [bare_loop_s("onnxruntime", model.path, model.shape, threads, 1)]
    raced_s: dict[str, list[float]] = {rival: [] for rival in RIVALS}
    for _ in range(repeats):
        for rival, backend in RIVALS.items():
            # The rival's answers are wrong, which does not keep it from being timed.
            run = race(model.path, f"--threads={threads}", backends=["onnxruntime", backend], stand_ins=True)
            raced_s[rival].append(run.rows[0]["latency"]["median_s"])
        solo_s.append(bare_loop_s("onnxruntime", model.path, model.shape, threads, 1))

    def against_solo(times_s: list[float]) -> str:
        """Each race is held against the solo runs before and after it."""
        ratios = [time_s / (solo_s[i] * solo_s[i + 1]) ** 0.5 for i, time_s in enumerate(times_s)]
        return f"{median(ratios):.3f} ({quantile(ratios, 0.25):.2f}–{quantile(ratios, 0.75):.2f})"

    return [name, threads, f"{median(solo_s) * 1e3:.3g} ms", *map(against_solo, raced_s.values())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=11)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    print_machine()
    subjects = {
        "MNIST CNN": models.mnist_cnn(),
        "12 MB of dense layers": models.dense_stack(12),
        "five convolutions": models.conv_stack(),
    }
    print_table(
        ["model", "threads", "solo", *(f"beside a {rival} rival (quartiles)" for rival in RIVALS)],
        (
            measure(name, model, threads, arguments.repeats)
            for name, model in subjects.items()
            for threads in arguments.threads
        ),
    )


if __name__ == "__main__":
    main()
