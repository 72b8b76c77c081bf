"""Prints the median seconds of a call by CUDA's events, for each batch size: events.py DEVICE BATCH...

It uses no part of bakeoff, and is also the model that bakeoff times beside it. On the CPU it reads the clock.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import nn


def build() -> tuple[nn.Module, tuple[torch.Tensor]]:
    torch.manual_seed(0)
    layers = [layer for _ in range(8) for layer in (nn.Conv2d(64, 64, 3, padding=1), nn.ReLU())]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1)), (torch.rand(1, 64, 56, 56),)


def seconds_of(call: Callable[[], object], device: str) -> float:
    if device == "cpu":
        began = time.perf_counter()
        call()
        return time.perf_counter() - began
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3


def median_s(model: nn.Module, device: str, batch: int) -> float:
    x = torch.rand(batch, 64, 56, 56, device=device)
    model(x)
    times_s, deadline = [], time.monotonic() + 3
    while time.monotonic() < deadline:
        times_s.append(seconds_of(lambda: model(x), device))
    return statistics.median(times_s[len(times_s) // 3 :])  # The GPU's clock rises during the first third.


def main(device: str, *batches: str) -> None:
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    torch.set_num_threads(1)
    model = build()[0].eval().to(device)
    with torch.inference_mode():
        print(json.dumps([median_s(model, device, int(batch)) for batch in batches]))


if __name__ == "__main__":
    main(*sys.argv[1:])
