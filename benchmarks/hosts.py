"""What Python costs: each runtime through its Python API and its native one, on a 784×10 linear layer."""

from bench import SCRATCH, print_machine, print_table, race

SOURCE = """
import torch

def build():
    return torch.nn.Linear(784, 10), (torch.zeros(1, 784),)
"""


def measure(backend: str) -> list[str]:
    hosts = [f"{backend}:host=native", f"{backend}:host=python"]
    native, python = race(SCRATCH / "linear.py", "--threads=1", backends=hosts).rows
    times = [f"{row['latency']['median_s'] * 1e6:.1f} µs" for row in (native, python)]
    return [backend, *times, "{value:.1f}× ({low:.1f}–{high:.1f})".format(**python["ratio"])]


if __name__ == "__main__":
    print_machine()
    (SCRATCH / "linear.py").write_text(SOURCE)
    runtimes = ["onnxruntime", "openvino", "executorch", "torchscript"]
    print_table(["Runtime", "Native", "Python", "Ratio"], map(measure, runtimes))
