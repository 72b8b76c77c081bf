"""Every way to add on a GPU is bound by its memory, so they tie; and with the transfers the CPU wins."""

import functools

import cupy
import numpy as np
import torch
import triton
import triton.language as tl
from cuda import core
from numba import cuda

import bakeoff

np.row_stack = np.vstack  # numba-cuda 0.30 still uses this name, which NumPy 2.5 has dropped.

BLOCK = 256
SOURCE = """
extern "C" __global__ void add(const float* a, const float* b, float* sum, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sum[i] = a[i] + b[i];
}
"""


def blocks(n, size=BLOCK):
    return -(-n // size)


def to_torch(array):
    return torch.from_numpy(array).cuda()


@bakeoff.inputs(sizes=[2**24], bytes=lambda n: 3 * 4 * n)
def data(n):
    return tuple(np.random.default_rng(seed).random(n, np.float32) for seed in range(2))


@bakeoff.candidate
def with_numpy(a, b):
    return a + b


@cuda.jit
def numba_kernel(a, b, result):
    i = cuda.grid(1)
    if i < len(a):
        result[i] = a[i] + b[i]


@bakeoff.candidate(device="cuda", upload=cuda.to_device)
def with_numba(a, b):
    result = cuda.device_array_like(a)  # Numba has no pool of memory, so it would be allocated in every call.

    def add(a, b):
        numba_kernel[blocks(len(a)), BLOCK](a, b, result)
        return result

    yield add


@bakeoff.candidate(device="cuda", upload=cupy.asarray)
def with_cupy(a, b):
    return a + b


raw_kernel = cupy.RawKernel(SOURCE, "add")


@bakeoff.candidate(device="cuda", upload=cupy.asarray)
def with_raw_kernel(a, b):
    result = cupy.empty_like(a)
    raw_kernel((blocks(len(a)),), (BLOCK,), (a, b, result, np.int32(len(a))))
    return result


@bakeoff.candidate(device="cuda", upload=to_torch)
def with_pytorch(a, b):
    return a + b


@triton.jit
def triton_kernel(a, b, result, n, size: tl.constexpr):
    places = tl.program_id(0) * size + tl.arange(0, size)
    inside = places < n
    tl.store(result + places, tl.load(a + places, inside) + tl.load(b + places, inside), inside)


@bakeoff.candidate(device="cuda", upload=to_torch)
def with_triton(a, b):
    result = torch.empty_like(a)
    triton_kernel[(blocks(len(a), 1024),)](a, b, result, len(a), 1024)
    return result


@functools.cache
def compiled():
    device = core.Device()
    device.set_current()
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    return device.default_stream, core.Program(SOURCE, "c++", options).compile("cubin").get_kernel("add")


@bakeoff.candidate(device="cuda", upload=cupy.asarray)
def with_cuda_python(a, b):
    """It has no arrays, so CuPy holds the memory."""
    stream, kernel = compiled()
    result = cupy.empty_like(a)
    shape = core.LaunchConfig(grid=blocks(len(a)), block=BLOCK)
    core.launch(stream, shape, kernel, a.data.ptr, b.data.ptr, result.data.ptr, np.int32(len(a)))
    return result
