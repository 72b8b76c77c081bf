"""A GPU pays for each pass over memory as a CPU does, and for each launch too. See "compute alone"."""

import cupy
import numpy as np

import bakeoff


@bakeoff.inputs(sizes=[10_000, 2**24], bytes=lambda n: 3 * 4 * n, flops=lambda n: 4 * n)
def data(n):
    return tuple(np.random.default_rng(seed).random(n, np.float32) for seed in range(2))


@bakeoff.candidate
def with_numpy(a, b):
    return a * b + a - b * b


@bakeoff.candidate(device="cuda", upload=cupy.asarray)
def unfused(a, b):
    return a * b + a - b * b


kernel = cupy.ElementwiseKernel("T a, T b", "T result", "result = a * b + a - b * b", "fused")


@bakeoff.candidate(device="cuda", upload=cupy.asarray)
def fused(a, b):
    return kernel(a, b)
