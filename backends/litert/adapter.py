"""LiteRT's interpreter with its default delegate, XNNPACK, through the Python API."""

import functools
from collections.abc import Callable
from typing import Any

import ai_edge_litert.interpreter  # noqa: F401  # Any threads that it starts must not count as the model's.

from bakeoff.backend import Load, shipped_model, thread_names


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
        self._is_layout_timed = load.options["layout"] == "timed"
        before = len(thread_names())
        self._model = shipped_model(__file__, load)
        # XNNPACK starts its pool here, and the caller's thread works too.
        self._threads = len(thread_names()) - before + 1

    def describe(self) -> dict[str, object]:
        facts: dict[str, object] = {"device": "cpu", "precision": "fp32", "threads": self._threads}
        sides = {"inputs": self._model.inputs, "outputs": self._model.outputs}
        notes = [delegation(self._model.interpreter._get_ops_details())]
        if moved := " and ".join(side for side, its in sides.items() if any(port.axes for port in its)):
            clock = "which is timed" if self._is_layout_timed else "outside the clock"
            notes.append(f"keeps channels last, so its {moved} are transposed, {clock}")
        return facts | {"notes": "\n".join(notes)}

    def bind(self, inputs: list[Any]) -> Callable[[], object]:
        if self._is_layout_timed:
            return functools.partial(self._model, inputs)
        self._model.feed(inputs)  # The interpreter keeps its inputs from call to call.
        return functools.partial(self._model.interpreter.invoke)

    def outputs(self, result: list[Any] | None) -> list[Any]:
        return list(result or self._model.fetch())
