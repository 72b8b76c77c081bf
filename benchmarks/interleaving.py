"""Whether racing beside a rival changes what is measured: its median over that of solo runs within it."""

import argparse

import models
from bench import bare_loop_s, median, print_machine, print_table, quantile, race

RIVALS = {"spinning": "scripted:spin=2,work=100000", "cache-thrashing": "scripted:thrash=128"}
SOLO_S = 0.15


def raced_and_solo_s(model: models.Model, threads: int, rival: str) -> tuple[float, float]:
    """The race and the solo runs take turns, so that both meet the same spells of the machine."""
    solo_s: list[float] = []

    def solo() -> None:
        solo_s.append(bare_loop_s("onnxruntime", model.path, model.shape, threads, SOLO_S))

    # The rival's answers are wrong, which does not keep it from being timed.
    backends = ["onnxruntime", rival]
    run = race(model.path, f"--threads={threads}", backends=backends, stand_ins=True, between=solo)
    solo()
    return run.rows[0]["latency"]["median_s"], median(solo_s)


def measure(name: str, model: models.Model, threads: int, repeats: int) -> list[object]:
    cells, all_solo_s = [], []
    for rival in RIVALS.values():
        pairs = [raced_and_solo_s(model, threads, rival) for _ in range(repeats)]
        ratios = [raced_s / solo_s for raced_s, solo_s in pairs]
        all_solo_s += [solo_s for _, solo_s in pairs]
        cells.append(f"{median(ratios):.3f} ({quantile(ratios, 0.25):.2f}–{quantile(ratios, 0.75):.2f})")
    return [name, threads, f"{median(all_solo_s) * 1e3:.3g} ms", *cells]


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
