"""An ONNX model in float, as the passes that fit it for int8 read and change it."""

import collections
import itertools
import math
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from sessions import feed_for, open_session, options_for

from bakeoff.backend import Made, Step
from bakeoff.sdk.onnx.edits import graphs_of, load, save


def attribute(node: onnx.NodeProto, name: str, default: Any) -> Any:
    return next((onnx.helper.get_attribute_value(own) for own in node.attribute if own.name == name), default)


@dataclass
class Product:
    """A convolution or a matrix product whose weights are stored, and are its own."""

    node: onnx.NodeProto
    weights: Any
    """This view has the axes group, output channel, input channel and place in the kernel."""
    kernel: tuple[int, ...] = ()

    @property
    def source(self) -> str:
        return str(self.node.input[0])

    @property
    def is_convolution(self) -> bool:
        return self.node.op_type == "Conv"

    def by_channel(self, tensor: Any) -> Any:
        """Returns its input with a row for each channel."""
        tensor = np.moveaxis(tensor, 1 if self.is_convolution else -1, 0)
        return tensor.reshape(len(tensor), math.prod(tensor.shape[1:]))


class FloatGraph:
    def __init__(self, step: Step) -> None:
        if step.options["quantised"] == "yes":
            raise NotImplementedError("the source is already quantised")
        self._step = step
        self.model = load(step.source)
        self.graph = self.model.graph
        self._store_constants()
        self._stored = {weights.name: weights for weights in self.graph.initializer}
        self._changed: dict[str, Any] = {}
        self.makers = {name: node for node in self.graph.node for name in node.output}
        self.readers: dict[str, list[onnx.NodeProto]] = collections.defaultdict(list)
        for node in self.graph.node:
            for name in node.input:
                self.readers[name].append(node)
        inner = itertools.islice(graphs_of(self.graph), 1, None)
        self.exposed = {entry.name for entry in self.graph.output} | {
            name
            for part in inner
            for name in itertools.chain(*(node.input for node in part.node), (e.name for e in part.output))
        }
        """The model's outputs, and what its subgraphs read."""

    def is_stored(self, name: str) -> bool:
        return name in self._changed or (
            name in self._stored and self._stored[name].data_type == onnx.TensorProto.FLOAT
        )

    def own(self, node: onnx.NodeProto, place: int) -> Any:
        """Returns a stored input of the node, to be changed in place. Other readers keep the old values."""
        name = node.input[place]
        if name not in self._changed:
            values = numpy_helper.to_array(self._stored[name]).copy()
            if len(self.readers[name]) > 1 or name in self.exposed:
                self.readers[name].remove(node)
                name = node.input[place] = self.add(f"{node.output[0]}/input_{place}", values)
            self._changed[name] = values
        return self._changed[name]

    def add(self, wish: str, values: Any) -> str:
        name = self.fresh_name(wish)
        self._changed[name] = values
        return name

    def fresh_name(self, wish: str) -> str:
        while any(wish in taken for taken in (self._changed, self._stored, self.makers, self.readers)):
            wish += "_"
        return wish

    def products(self) -> list[Product]:
        found = []
        for node in self.graph.node:
            if node.op_type not in ("Conv", "Gemm", "MatMul") or node.domain not in ("", "ai.onnx"):
                continue
            source, name = node.input[:2]
            if self.is_stored(source) or not self.is_stored(name) or len(self.readers[name]) > 1:
                continue
            weights = self.own(node, 1)
            if node.op_type == "Conv":
                groups = attribute(node, "group", 1)
                view = weights.reshape(groups, len(weights) // groups, weights.shape[1], -1)
                found.append(Product(node, view, weights.shape[2:]))
            elif weights.ndim == 2 and not attribute(node, "transA", 0):
                rows = weights if attribute(node, "transB", 0) else weights.T
                found.append(Product(node, rows[None, :, :, None]))
        return found

    def call_count(self) -> int:
        return sum(1 for _ in self._step.calls())

    def trace(self, names: Iterable[str], most_calls: float = math.inf) -> Iterator[dict[str, Any]]:
        """Yields the named tensors of the unchanged model, for calls from all over the samples."""
        model = load(self._step.source)
        given = {spec.name for spec in self._step.inputs}
        inner = [name for name in dict.fromkeys(names) if name not in given]
        outputs = {entry.name for entry in model.graph.output}
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner if name not in outputs)
        options = options_for("all", threads=0)
        # NumPy needs the CPUs between the calls.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        with tempfile.TemporaryDirectory() as folder:
            session = open_session(Path(folder) / save(model, Path(folder)), options)
        del model
        count = self.call_count()
        stride = max(1, math.ceil(count / most_calls))
        for number, call in enumerate(itertools.islice(self._step.named_calls(), 0, None, stride)):
            self._step.report(f"call {number + 1} of {math.ceil(count / stride)}")
            values = session.run(inner, feed_for(session, call)) if inner else []
            yield call | dict(zip(inner, values, strict=True))

    def made(self, note: str) -> Made:
        for name, values in self._changed.items():
            stored = self._stored.get(name) or self.graph.initializer.add()
            stored.CopyFrom(numpy_helper.from_array(values, name))
        return Made(save(self.model, self._step.folder), [note], {"calibrated": "yes"})

    def _store_constants(self) -> None:
        """Exporters keep weights in Constant nodes too, and old ones list them among the inputs."""
        for node in list(self.graph.node):
            if node.op_type == "Constant" and node.attribute[0].name == "value":
                self.graph.initializer.append(node.attribute[0].t)
                self.graph.initializer[-1].name = node.output[0]
                self.graph.node.remove(node)
        for entry in list(self.graph.input):
            if all(entry.name != spec.name for spec in self._step.inputs):
                self.graph.input.remove(entry)
        self.model.ir_version = max(self.model.ir_version, 4)
