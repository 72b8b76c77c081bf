"""Four operations are four passes over memory, and fused they are one. The declared bytes are for one."""

import numba
import numpy as np

import bakeoff


@bakeoff.inputs(sizes=[10_000, 4_000_000], bytes=lambda n: 3 * 4 * n, flops=lambda n: 4 * n)
def data(n):
    return tuple(np.random.default_rng(seed).random(n, np.float32) for seed in range(2))


@bakeoff.candidate
def unfused(a, b):
    return a * b + a - b * b


@bakeoff.candidate
@numba.njit
def fused(a, b):
    result = np.empty_like(a)
    for i in range(len(a)):
        result[i] = a[i] * b[i] + a[i] - b[i] * b[i]
    return result
