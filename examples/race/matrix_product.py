"""BLAS nears the machine's peak once the matrices are large. A plain loop stays far from it at any size."""

import numpy as np

import bakeoff


@bakeoff.inputs(sizes=[4, 64, 512], flops=lambda n: 2 * n**3)
def data(n):
    return tuple(np.random.default_rng(seed).random((n, n), np.float32) for seed in range(2))


@bakeoff.candidate
def with_blas(a, b):
    return a @ b


@bakeoff.candidate
def with_einsum(a, b):
    return np.einsum("ik,kj->ij", a, b)


bakeoff.cpp("matrix_product.cpp")
