"""Puts weights on the grid of their quantiser, so that each layer's output changes least on the samples.

The method is GPTQ's (Frantar et al., 2022): weights that are rounded later make up for the error of earlier
ones. A bias then takes up the mean of the error that is left. The result is still a model in float.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from float_graph import FloatGraph, Product, attribute

from bakeoff.backend import Made, Step
from bakeoff.sources.operators import ROUNDED, saturates_in_int8

# The work grows with the cube of a layer's width, so wider ones are left to the quantiser.
MAX_WIDTH = 8192
MAX_STATISTICS_BYTES = 1 << 30
BLOCK = 64


def convert(step: Step) -> Made:
    graph = FloatGraph(step)
    products = [each for each in graph.products() if each.weights[0, 0].size <= MAX_WIDTH]
    if not products:
        raise NotImplementedError(
            "the model has no stored weights of a convolution or matrix product to round"
        )
    reduced = step.options["seven-bit-steps"]
    steps = (
        float(reduced)
        if reduced and step.options["device"] == "cpu" and saturates_in_int8(step.options)
        else 127
    )
    random, calls = np.random.default_rng(0), graph.call_count()
    for some in _within_memory(products):
        statistics = [_Statistics(product, calls) for product in some]
        for tensors in graph.trace(product.source for product in some):
            for own in statistics:
                own.add(tensors[own.product.source], random)
        while statistics:
            step.report(f"{len(statistics)} layers to go")
            _round(graph, statistics.pop(), steps)
    if all(entry.key != ROUNDED for entry in graph.model.metadata_props):
        graph.model.metadata_props.add(key=ROUNDED, value="yes")
    return graph.made(f"has the weights of {len(products)} layers rounded to suit the calibration samples")


def _within_memory(products: list[Product]) -> Iterator[list[Product]]:
    some: list[Product] = []
    taken = 0
    for product in products:
        width = product.weights[0, 0].size
        size = 4 * len(product.weights) * width * (width + 2048)
        if some and taken + size > MAX_STATISTICS_BYTES:
            yield some
            some, taken = [], 0
        some.append(product)
        taken += size
    yield some


class _Statistics:
    """The sums of what a layer's weights are multiplied by, and of their products with each other."""

    def __init__(self, product: Product, calls: int) -> None:
        self.product = product
        groups, width = len(product.weights), product.weights[0, 0].size
        self._rows_a_call = math.ceil(max(4096, 3 * width) / calls)
        self._waiting: list[Any] = []
        self._origin = np.zeros((groups, width), np.float32)
        self._count = 0
        self._sums = np.zeros((groups, width), np.float32)
        self._products = np.zeros((groups, width, width), np.float32)

    def add(self, tensor: Any, random: np.random.Generator) -> None:
        if tensor.size == 0:
            return
        self._waiting.append(_draw_rows(self.product, tensor, self._rows_a_call, random))
        if sum(map(len, self._waiting)) >= 2048:
            self._flush()

    def result(self) -> tuple[Any, Any]:
        """Returns each group's mean and covariance."""
        self._flush()
        mean = self._sums / max(1, self._count)
        self._products /= max(1, self._count)
        self._products -= mean[:, :, None] * mean[:, None, :]
        return mean + self._origin, self._products

    def _flush(self) -> None:
        if not self._waiting:
            return
        rows = np.concatenate(self._waiting).reshape(-1, *self._sums.shape)
        self._waiting = []
        # Sums about a point near the mean keep their precision in float32.
        self._origin = self._origin if self._count else rows.mean(0)
        rows -= self._origin
        self._count += len(rows)
        self._sums += rows.sum(0)
        for group, own in enumerate(np.ascontiguousarray(rows.swapaxes(0, 1))):
            self._products[group] += own.T @ own


def _draw_rows(product: Product, tensor: Any, most: int, random: np.random.Generator) -> Any:
    """Each row holds the input values that make one place of the output."""
    if not product.is_convolution:
        rows = tensor.reshape(-1, tensor.shape[-1])
        return rows[random.choice(len(rows), min(most, len(rows)), replace=False)]
    node, sizes = product.node, np.array(tensor.shape[2:])
    rank, kernel = len(sizes), np.array(product.kernel)
    strides, gaps = (np.array(attribute(node, name, [1] * rank)) for name in ("strides", "dilations"))
    reach = (kernel - 1) * gaps + 1
    before, after = np.reshape(attribute(node, "pads", [0] * 2 * rank), (2, rank))
    if (mode := attribute(node, "auto_pad", b"")).startswith(b"SAME"):
        total = np.maximum(0, (-(-sizes // strides) - 1) * strides + reach - sizes)
        before = (total + (mode == b"SAME_LOWER")) // 2
        after = total - before
    places = (len(tensor), *((sizes + before + after - reach) // strides + 1))
    drawn = random.choice(math.prod(places), min(most, math.prod(places)), replace=False)
    samples, *corners = np.unravel_index(drawn, places)
    offsets = np.indices(product.kernel).reshape(rank, -1)
    along = [corners[k][:, None] * strides[k] - before[k] + offsets[k] * gaps[k] for k in range(rank)]
    is_inside = np.all([(along[k] >= 0) & (along[k] < sizes[k]) for k in range(rank)], axis=0)
    flat = np.ravel_multi_index(along, tuple(sizes), mode="clip")
    values = tensor.reshape(*tensor.shape[:2], -1)[samples[:, None], :, flat] * is_inside[:, :, None]
    return values.swapaxes(1, 2).reshape(len(drawn), -1)


def _round(graph: FloatGraph, statistics: _Statistics, steps: float) -> None:
    product = statistics.product
    mean, moments = statistics.result()
    exact = product.weights.reshape(*product.weights.shape[:2], -1).copy()
    if not np.isfinite(moments).all() or not np.isfinite(exact).all():
        return
    bias = _bias_of(graph, product)
    if bias is None:
        moments += mean[:, :, None] * mean[:, None, :]
    step = np.abs(exact).max(2, keepdims=True) / np.float32(steps)
    step[step == 0] = 1
    rounded = _with_feedback(exact / step, moments, steps) * step
    product.weights[...] = rounded.reshape(product.weights.shape)
    if bias is not None:
        bias += np.einsum("goi,gi->go", exact - rounded, mean).reshape(bias.shape)


def _bias_of(graph: FloatGraph, product: Product) -> Any:
    """Returns the values that are added to each output channel as they are, if the layer has any."""
    node, place = product.node, 2
    if len(node.input) < 3 or not node.input[2]:
        readers = graph.readers[node.output[0]]
        if (
            product.is_convolution
            or node.output[0] in graph.exposed
            or [r.op_type for r in readers] != ["Add"]
        ):
            return None
        node, place = readers[0], int(readers[0].input[0] == node.output[0])
    is_scaled = attribute(product.node, "alpha", 1) != 1 or attribute(product.node, "beta", 1) != 1
    if is_scaled or not graph.is_stored(node.input[place]):
        return None
    bias, channels = graph.own(node, place), math.prod(product.weights.shape[:2])
    return bias if bias.size == channels and bias.shape[-1:] == (channels,) else None


def _with_feedback(exact: Any, moments: Any, steps: float) -> Any:
    """`exact` is in steps of the grid, with the axes group, output channel and input."""
    width = exact.shape[2]
    diagonal = np.einsum("gii->gi", moments)
    diagonal += 0.01 * diagonal.mean(1, keepdims=True) + 1e-20
    # With moments = U Uᵀ for an upper triangle U, the output's error is |error U|². Its kth term has only the
    # first k errors, so the kth weight can cancel it but for its own rounding.
    upper = np.linalg.cholesky(moments[:, ::-1, ::-1])[:, ::-1, ::-1]
    shares = (upper / np.einsum("gii->gi", upper)[:, None, :]).swapaxes(1, 2).copy()
    exact = exact.swapaxes(1, 2).copy()
    # Each channel's largest weight stays as it is, so that the quantiser finds the same grid.
    is_largest = np.abs(exact) >= np.abs(exact).max(1, keepdims=True)
    errors = np.zeros_like(exact)
    for start in range(0, width, BLOCK):
        block = slice(start, min(width, start + BLOCK))
        wanted = exact[:, block] + shares[:, block, :start] @ errors[:, :start]
        for k in range(block.start, block.stop):
            value = wanted[:, k - start] + (shares[:, k, None, start:k] @ errors[:, start:k])[:, 0]
            on_grid = np.clip(np.rint(value), -math.floor(steps), math.floor(steps))
            errors[:, k] = np.where(is_largest[:, k], 0, exact[:, k] - on_grid)
    return (exact - errors).swapaxes(1, 2)
