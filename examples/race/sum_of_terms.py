"""A compiled loop must first pay for its compilation; see the columns "first call" and "break-even"."""

import math

import numba
import numpy as np

import bakeoff


@bakeoff.inputs(sizes=[100, 1_000_000])
def data(n):
    return (np.random.default_rng(0).random(n),)


@bakeoff.candidate
def plain_python(x):
    return sum(math.sin(value) ** 2 + math.sqrt(value) for value in x.tolist())


@bakeoff.candidate
def with_numpy(x):
    return np.sum(np.sin(x) ** 2 + np.sqrt(x))


def loop(x):
    total = 0.0
    for i in numba.prange(len(x)):
        total += math.sin(x[i]) ** 2 + math.sqrt(x[i])
    return total


bakeoff.candidate(numba.njit(loop), name="numba_lazy")


@bakeoff.candidate
def numba_typed(x):
    """With a signature it compiles in the set-up, so that cost moves from the first call to the load."""
    yield numba.njit("float64(float64[::1])")(loop)


bakeoff.candidate(numba.njit(loop, parallel=True), name="numba_parallel")
bakeoff.cpp("sum_of_terms.cpp")
