"""bakeoff's compute alone on a GPU, beside torch.cuda.Event around the same calls."""

import statistics
import time

import torch
from bench import SCRATCH, print_table, race

from bakeoff.backend import import_file

MODEL = """
import torch, torchvision
def build():
    torch.manual_seed(0)
    return torchvision.models.resnet50(), (torch.rand(1, 3, 224, 224),)
"""


def by_events(model: torch.nn.Module, batch: int) -> float:
    x = torch.rand(batch, 3, 224, 224, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times_s = []
    with torch.inference_mode():
        model(x)
        deadline = time.monotonic() + 4
        while time.monotonic() < deadline:
            start.record()
            model(x)
            end.record()
            end.synchronize()
            times_s.append(start.elapsed_time(end) / 1e3)
    return float(statistics.median(times_s[len(times_s) // 4 :]))


def main() -> None:
    if not torch.cuda.is_available():
        raise SystemExit("this benchmark needs an NVIDIA GPU")
    (SCRATCH / "model.py").write_text(MODEL)
    rows = race(SCRATCH / "model.py", "--backend=pytorch", "--device=cuda", "--batch=1,16,128").record[
        "results"
    ]
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    model = import_file(SCRATCH / "model.py", "model").build()[0].eval().cuda()
    lines = []
    for row in rows:
        ours, theirs = row["on_device"]["compute_s"]["value"], by_events(model, row["batch"])
        lines.append(
            [row["batch"], f"{ours * 1e3:.3f} ms", f"{theirs * 1e3:.3f} ms", f"{ours / theirs - 1:+.1%}"]
        )
    print(torch.cuda.get_device_name())
    print_table(["Batch", "bakeoff", "torch.cuda.Event", "Difference"], lines)


if __name__ == "__main__":
    main()
