"""The work grows with n³ and the transfers with n², so the GPU's lead grows with the size."""

import cupy
import numpy as np

import bakeoff


@bakeoff.inputs(sizes=[1024, 2048, 4096], flops=lambda n: 2 * n**3)
def data(n):
    return tuple(np.random.default_rng(seed).random((n, n), np.float32) for seed in range(2))


@bakeoff.candidate
def with_blas(a, b):
    return a @ b


@bakeoff.candidate(device="cuda", upload=cupy.asarray)
def with_cublas(a, b):
    return a @ b
