"""A neighbour that is idle, computes or sweeps memory, in seeded bursts of 50 ms on average."""

import multiprocessing
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


def _disturb() -> None:
    dice = random.Random(0)
    memory = np.zeros(64 << 20, np.uint8)
    parent = multiprocessing.parent_process()
    while parent and parent.is_alive():
        time.sleep(dice.expovariate(1 / 0.05))
        sweeps, end = dice.random() < 0.5, time.monotonic() + dice.expovariate(1 / 0.05)
        while time.monotonic() < end:
            if sweeps:
                memory += 1


@contextmanager
def bursty_load(wanted: bool) -> Iterator[None]:
    if not wanted:
        yield
        return
    neighbour = multiprocessing.Process(target=_disturb, daemon=True)
    neighbour.start()
    try:
        yield
    finally:
        neighbour.kill()
        neighbour.join()
