"""A pipe pickles an array and copies it several times. Shared memory copies it once."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import shared_memory

import numpy as np

import bakeoff


@bakeoff.inputs(sizes=[1_000, 4_000_000], bytes=lambda n: 8 * n)
def data(n):
    return (np.random.default_rng(0).random(n),)


@bakeoff.candidate
def through_a_pipe(x):
    with ProcessPoolExecutor(1) as pool:
        yield lambda x: pool.submit(np.sum, x).result()


attached = {}


def sum_shared(name, count):
    if name not in attached:
        attached[name] = shared_memory.SharedMemory(name)
    return np.ndarray(count, np.float64, attached[name].buf).sum()


@bakeoff.candidate
def through_shared_memory(x):
    block = shared_memory.SharedMemory(create=True, size=x.nbytes)

    def call(x):
        np.ndarray(x.shape, x.dtype, block.buf)[:] = x
        return pool.submit(sum_shared, block.name, len(x)).result()

    try:
        with ProcessPoolExecutor(1) as pool:
            yield call
    finally:
        block.unlink()
