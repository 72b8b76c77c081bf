"""Divides a graph into layers, the units that the option keep-float names.

A layer is a convolution, a matrix product or a recurrent operator, with the operators that follow it up to
the next. It has that operator's name, in characters that are safe in an option and a shell.
"""

import re
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from bakeoff.backend import SourceError
from bakeoff.sources.operators import Operator, role_of

Node = TypeVar("Node", bound=Hashable)


class Layers(Generic[Node]):
    def __init__(self, nodes: Iterable[tuple[Node, str, str, Sequence[Node]]]) -> None:
        """Each node comes after its inputs, as (node, name, op, the nodes that make its inputs)."""
        self.members: dict[str, list[Node]] = {}
        places: dict[Node, int] = {}
        names: list[str] = []
        waiting = []
        for node, name, op, inputs in nodes:
            if role_of(op) in ("convolution", "product"):
                names.append(_unique(name or op, self.members))
                self.members[names[-1]] = []
                places[node] = len(names) - 1
            elif before := [places[each] for each in inputs if each in places]:
                places[node] = max(before)
            else:
                waiting.append(node)
                continue
            self.members[names[places[node]]].append(node)
        if waiting:  # What comes before any layer belongs to the first.
            self.members.setdefault(names[0] if names else "all", []).extend(waiting)

    def kept(self, options: dict[str, str]) -> list[Node]:
        names = [name for name in options["keep-float"].split("+") if name]
        if unknown := [name for name in names if name not in self.members]:
            raise SourceError(f'keep-float: there is no layer "{unknown[0]}"; the layers are: {self.listed}')
        return [node for name in names for node in self.members[name]]

    def require_kept(self, options: dict[str, str], operators: Iterable[Operator], precision: str) -> None:
        """`operators` are those that really run. A runtime may lower what the file leaves alone."""
        kept = options["keep-float"].split("+")
        for operator in operators:
            if operator.role not in ("convolution", "product") or operator.precision != precision:
                continue
            # A runtime names what it has rewritten by adding to the old name, from a separator on.
            name = _unique(operator.name, ())
            owners = [own for own in self.members if re.match(re.escape(own) + "($|[_/])", name)]
            if owners and (owner := max(owners, key=len)) in kept:
                raise NotImplementedError(
                    f'keep-float: the runtime computes the layer "{owner}" in {precision} all the same'
                )

    def facts(self, work: Mapping[Node, int]) -> dict[str, str]:
        """The facts "layers" and "layer-work". `work` has the multiplications of the nodes that do any."""
        totals = (sum(work.get(node, 0) for node in own) for own in self.members.values())
        return {"layers": self.listed, "layer-work": "+".join(map(str, totals))}

    @property
    def listed(self) -> str:
        """The fact "layers"."""
        return "+".join(self.members)


def _unique(name: str, taken: Container[str]) -> str:
    safe = found = re.sub(r"[^\w./:-]", "_", name, flags=re.ASCII)
    copies = 1
    while found in taken:
        copies += 1
        found = f"{safe}_{copies}"
    return found


def onnx_layers(graph: Any) -> Layers[str]:
    """Gives every node a name of its own, by which it is then known."""
    taken: set[str] = set()
    makers: dict[str, str] = {}
    for node in graph.node:
        node.name = _unique(node.name or node.output[0], taken)
        taken.add(node.name)
        makers |= dict.fromkeys(node.output, node.name)
    return Layers(
        (node.name, node.name, node.op_type, [makers[name] for name in node.input if name in makers])
        for node in graph.node
    )
