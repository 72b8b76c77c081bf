"""An idle GPU lowers its clock. "cold" against "with transfers" shows what that costs."""

import cupy
import numpy as np

import bakeoff

STEPS = 2000


@bakeoff.inputs(sizes=[50_000], flops=lambda n: 2 * STEPS * n)
def data(n):
    return (np.random.default_rng(0).random(n, np.float32),)


@bakeoff.candidate
def with_numpy(x):
    y = x
    for _ in range(STEPS):
        y = y * np.float32(0.5) + x
    return y


kernel = cupy.ElementwiseKernel(
    "T x", "T y", f"y = x; for (int k = 0; k < {STEPS}; ++k) y = y * T(0.5) + x", "steps"
)


@bakeoff.candidate(device="cuda", upload=cupy.asarray)
def with_cupy(x):
    return kernel(x)
