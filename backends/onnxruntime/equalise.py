"""Evens out the channels of activations, which share one scale in int8, at the expense of the weights.

Between convolutions this is cross-layer equalisation (Nagel et al., 2019), and before matrix products it is
SmoothQuant (Xiao et al., 2023), whose balance both use. The model in float computes what it did before.
"""

import collections
from typing import Any

import numpy as np
import onnx
from float_graph import FloatGraph, Product

from bakeoff.backend import Made, Step

# Each of these, with a positive factor on one channel of its inputs, has that factor on its output.
PROPORTIONAL = {"Relu", "LeakyRelu", "MaxPool", "AveragePool", "GlobalAveragePool", "Add"}
# A matrix product gets a multiplication of its own only where one channel stands out by this much.
LEAST_OUTLIER = 4
CALLS = 64


def convert(step: Step) -> Made:
    graph = FloatGraph(step)
    products = {product.node.output[0]: product for product in graph.products()}
    streams = _streams(graph, products)
    by_source = collections.defaultdict(list)
    for product in products.values():
        if not product.is_convolution and product.source in graph.makers:
            by_source[product.source].append(product)
    takers = [product for _, own in streams for product in own] + [own[0] for own in by_source.values()]
    peaks = _peaks(graph, takers) if takers else {}

    count = 0
    for makers, own in streams:
        factors = _move_into(own, peaks)
        for maker in makers:
            maker.weights /= factors.reshape(len(maker.weights), -1, 1, 1)
            if len(maker.node.input) > 2 and maker.node.input[2]:
                graph.own(maker.node, 2)[...] /= factors
        count += 1
    for source, own in by_source.items():
        if peaks[source].max() > LEAST_OUTLIER * np.median(peaks[source]):
            _divide(graph, source, own, _move_into(own, peaks))
            count += 1
    if count == 0:
        raise NotImplementedError("the model has no activations whose channels can be equalised")
    return graph.made(f"has the channels of {count} activation{'s' * (count > 1)} equalised")


def _streams(graph: FloatGraph, products: dict[str, Product]) -> list[tuple[list[Product], list[Product]]]:
    """Returns the convolutions that write and that read each set of tensors that must share their factors."""

    def passes(node: onnx.NodeProto) -> bool:
        return node.op_type in PROPORTIONAL and len(node.output) == 1

    def convolution(node: onnx.NodeProto | None) -> Product | None:
        product = products.get(node.output[0]) if node else None
        return product if product and product.is_convolution else None

    streams, seen = [], set()
    for start in products:
        if start in seen:
            continue
        names, makers, takers = [start], [], []
        for name in names:
            maker = graph.makers.get(name)
            joined = list(maker.input) if maker and passes(maker) else []
            makers += [] if joined else [convolution(maker)]
            for reader in graph.readers[name]:
                if passes(reader):
                    joined += reader.output
                else:
                    takers.append(convolution(reader) if reader.input[0] == name else None)
            names += [other for other in dict.fromkeys(joined) if other not in names]
        seen.update(names)
        writers, readers = [each for each in makers if each], [each for each in takers if each]
        is_closed = all(makers) and all(takers) and takers and graph.exposed.isdisjoint(names)
        biases = [name for each in writers for name in each.node.input[2:] if name]
        # An addition may broadcast one channel over many.
        widths = {len(each.weights) * each.weights.shape[1] for each in writers}
        if is_closed and len(widths) == 1 and all(map(graph.is_stored, biases)):
            streams.append((writers, readers))
    return streams


def _peaks(graph: FloatGraph, takers: list[Product]) -> dict[str, Any]:
    by_source = {product.source: product for product in takers}
    peaks: dict[str, Any] = dict.fromkeys(by_source, 0.0)
    for tensors in graph.trace(by_source, CALLS):
        for source, product in by_source.items():
            values = np.nan_to_num(np.abs(product.by_channel(tensors[source])), posinf=0)
            peaks[source] = np.maximum(peaks[source], values.max(1, initial=0))
    return peaks


def _move_into(takers: list[Product], peaks: dict[str, Any]) -> Any:
    """Multiplies the takers' weights by a factor for each channel, which their inputs must be divided by."""

    def relative(values: Any, axis: Any) -> Any:
        return values / np.maximum(values.max(axis, keepdims=True), 1e-30)

    peak = np.max([relative(peaks[product.source], 0) for product in takers], axis=0)
    weight = np.max([relative(np.abs(each.weights), (2, 3)).max((1, 3)).ravel() for each in takers], axis=0)
    # A depthwise layer has a scale for each input channel, so it can take the whole difference.
    share = 1 if all(product.weights.shape[2] == 1 for product in takers) else 0.5
    factors = np.maximum(peak, 0.01) ** share / np.maximum(weight, 0.01) ** (1 - share)
    factors = factors.astype(np.float32)
    for product in takers:
        product.weights *= factors.reshape(len(product.weights), 1, -1, 1)
    return factors


def _divide(graph: FloatGraph, source: str, takers: list[Product], factors: Any) -> None:
    """A normalisation that only the takers read does the division at no cost."""
    maker = graph.makers[source]
    own = [place for place, name in enumerate(maker.input) if place > 0 and name]
    if (
        maker.op_type == "LayerNormalization"
        and source == maker.output[0]
        and len(graph.readers[source]) == len(takers)
        and source not in graph.exposed
        and all(graph.is_stored(maker.input[k]) and graph.own(maker, k).shape == factors.shape for k in own)
    ):
        for place in own:
            graph.own(maker, place)[...] /= factors
        return
    result = graph.fresh_name(f"{source}/equalised")
    node = onnx.helper.make_node(
        "Mul", [source, graph.add(f"{source}/factors", 1 / factors)], [result], result
    )
    graph.graph.node.insert(list(graph.graph.node).index(maker) + 1, node)
    for product in takers:
        product.node.input[0] = result
