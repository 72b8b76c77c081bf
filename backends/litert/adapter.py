"""LiteRT's interpreter with its default delegate, XNNPACK, through the Python API."""

from collections.abc import Callable
from typing import Any

import ports
from ai_edge_litert.interpreter import Interpreter

from bakeoff.backend import Load, thread_names


def delegation(nodes: list[dict[str, Any]]) -> str:
    """The nodes that a delegate replaced are still listed. They are those between its inputs and outputs."""
    own = [node for node in nodes if node["op_name"] != "DELEGATE"]
    makers = {tensor: node for node in own for tensor in node["outputs"]}
    taken = set()
    for delegate in (node for node in nodes if node["op_name"] == "DELEGATE"):
        seen, tensors = set(delegate["inputs"]), list(delegate["outputs"])
        while tensors:
            if (tensor := tensors.pop()) not in seen and tensor in makers:
                seen.add(tensor)
                taken.add(makers[tensor]["index"])
                tensors.extend(makers[tensor]["inputs"])
    left = sorted({node["op_name"] for node in own if node["index"] not in taken})
    share = f"XNNPACK runs {len(taken)} of {len(own)} operators"
    return f"{share}; left over: {', '.join(left)}" if left else ""


class Adapter:
    def __init__(self, load: Load) -> None:
        self._inputs, self._outputs = ports.load(load.artifact)
        self._is_layout_timed = load.options["layout"] == "timed"
        before = len(thread_names())
        self._interpreter = Interpreter(str(load.artifact), num_threads=load.threads)
        shapes = {tensor["index"]: tuple(tensor["shape"]) for tensor in self._interpreter.get_input_details()}
        for port in self._inputs:
            wanted = load.inputs[port.place].shape
            if port.axes is None and port.shape is None and shapes[port.tensor] != wanted:
                self._interpreter.resize_tensor_input(port.tensor, wanted)
        self._interpreter.allocate_tensors()
        # XNNPACK starts its pool here, and the caller's thread works too.
        self._threads = len(thread_names()) - before + 1

    def describe(self) -> dict[str, object]:
        facts: dict[str, object] = {"device": "cpu", "precision": "fp32", "threads": self._threads}
        sides = {"inputs": self._inputs, "outputs": self._outputs}
        notes = [delegation(self._interpreter._get_ops_details())]
        if moved := " and ".join(side for side, its in sides.items() if any(port.axes for port in its)):
            clock = "which is timed" if self._is_layout_timed else "outside the clock; layout=timed counts it"
            notes.append(f"keeps channels last, so its {moved} are transposed, {clock}")
        return facts | {"notes": "\n".join(notes)}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        def feed() -> None:
            for port in self._inputs:
                self._interpreter.set_tensor(port.tensor, port.carry(inputs[port.place]))

        def whole_call() -> list[Any]:
            feed()
            self._interpreter.invoke()
            return self._fetch()

        # The interpreter keeps its inputs from call to call.
        feed()
        return whole_call if self._is_layout_timed else self._interpreter.invoke

    def outputs(self, result: list[Any] | None) -> list[Any]:
        return result or self._fetch()

    def _fetch(self) -> list[Any]:
        return [port.carry(self._interpreter.get_tensor(port.tensor)) for port in self._outputs]
