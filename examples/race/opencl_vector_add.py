"""A launch returns at once, so the race waits for the queue. PoCL's device is the CPU, and is named so."""

import functools

import numpy as np
import pyopencl as cl
import pyopencl.array

import bakeoff

SOURCE = """
kernel void add(global const float* a, global const float* b, global float* sum) {
  const size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
}
"""


@functools.cache
def queue():
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def upload(array):
    return pyopencl.array.to_device(queue(), array)


@bakeoff.inputs(sizes=[2**16, 2**24], bytes=lambda n: 3 * 4 * n)
def data(n):
    return tuple(np.random.default_rng(seed).random(n, np.float32) for seed in range(2))


@bakeoff.candidate
def with_numpy(a, b):
    return a + b


@bakeoff.candidate(device="opencl", upload=upload)
def with_opencl(a, b):
    kernel, result = cl.Program(queue().context, SOURCE).build().add, upload(np.empty_like(a))

    def add(a, b):
        kernel(queue(), a.shape, None, a.data, b.data, result.data)
        return result

    yield add
