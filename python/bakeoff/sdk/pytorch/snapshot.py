"""A PyTorch source's snapshot, as the steps and adapters of every backend read it.

A snapshot is a folder with `description.json`, `arguments.pickle` (an example call, if there is one) and
one of `module.pickle`, `program.pt2` or `script.pt`. The model's inputs are the tensors among its
arguments, in order, and its outputs are the tensors and numbers in its result.
"""

import json
import math
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch.utils import _pytree as pytree

if TYPE_CHECKING:  # A bundle carries this file, and has no bakeoff.
    from bakeoff.backend import InputSpec

MODULE, PROGRAM, SCRIPT, ARGUMENTS = "module.pickle", "program.pt2", "script.pt", "arguments.pickle"

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


def tensors_in(value: object) -> list[torch.Tensor]:
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def flatten_result(result: object) -> tuple[torch.Tensor, ...]:
    leaves = [leaf for leaf in pytree.tree_leaves(result) if leaf is not None]
    for leaf in leaves:
        if not isinstance(leaf, torch.Tensor | int | float | torch.SymInt):
            raise NotImplementedError(
                f"the model returns a {type(leaf).__name__}; only tensors can be compared"
            )
    return tuple(leaf if isinstance(leaf, torch.Tensor) else torch.tensor(leaf) for leaf in leaves)


def to_numpy(tensor: torch.Tensor) -> Any:
    if tensor.dtype != torch.bfloat16:
        return tensor.numpy(force=True)
    import ml_dtypes

    return tensor.detach().view(torch.int16).numpy(force=True).view(ml_dtypes.bfloat16)


def from_numpy(array: Any) -> torch.Tensor:
    if array.dtype.kind == "V":  # That is bfloat16. Asking a type for its name takes microseconds.
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)


def to_arrays(result: object) -> list[Any]:
    return (
        [to_numpy(result)]
        if isinstance(result, torch.Tensor)
        else list(map(to_numpy, flatten_result(result)))
    )


class Snapshot:
    def __init__(self, file: Path, device: str = "cpu") -> None:
        self.file, self.device = file, device
        arguments = file.with_name(ARGUMENTS)
        self.example: Arguments | None = (
            torch.load(arguments, weights_only=False) if arguments.exists() else None
        )

    @cached_property
    def program(self) -> Any:
        program = torch.export.load(self.file)
        if self.device == "cpu":
            return program
        from torch.export.passes import move_to_device_pass

        return move_to_device_pass(program, self.device)

    @cached_property
    def module(self) -> Any:
        if self.file.name == PROGRAM:
            module = self.program.module(check_guards=False)
            module.validate_inputs = (
                False  # The driver has checked the shapes, and tracing trips on the check.
            )
            return module
        if self.file.name == SCRIPT:
            return torch.jit.load(self.file, self.device)
        return torch.load(self.file, self.device, weights_only=False)

    @cached_property
    def takes_only_tensors(self) -> bool:
        return self.example is None or (
            not self.example[1] and all(isinstance(argument, torch.Tensor) for argument in self.example[0])
        )

    @property
    def output_names(self) -> list[str]:
        description = json.loads(self.file.with_name("description.json").read_bytes())
        return [output["name"] for output in description["outputs"]]

    def arguments(self, tensors: Sequence[torch.Tensor]) -> Arguments:
        """The example call, with these in place of its tensors."""
        if self.takes_only_tensors:
            return tuple(tensors), {}
        remaining = iter(tensors)
        arguments: Arguments = pytree.tree_map_only(torch.Tensor, lambda _: next(remaining), self.example)
        return arguments

    def inputs_for(self, specs: Sequence["InputSpec"]) -> tuple[torch.Tensor, ...]:
        """Tensors to trace with. An open size is at least 2, because torch.export takes a 1 as a constant."""
        examples = tensors_in(self.example)
        tensors = []
        for index, spec in enumerate(specs):
            shape = [
                max(size or 0, 2) if size is None or axis in spec.open_axes else size
                for axis, size in enumerate(spec.shape)
            ]
            count = math.prod(shape)
            values = examples[index].flatten() if examples and examples[index].numel() else torch.rand(count)
            repeats = -(-count // max(1, len(values)))
            tensors.append(
                values.repeat(repeats)[:count]
                .reshape(shape)
                .to(self.device, getattr(torch, spec.dtype))
                .clone()
            )
        return tuple(tensors)


class Flat(torch.nn.Module):
    """The model as exporters want it: tensors in, a tuple of tensors out."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.model = snapshot.module
        self.arguments = snapshot.arguments
        self.training = False  # Not eval(): an exported program refuses it, and the others are in eval mode.

    def train(self, mode: bool = True) -> "Flat":
        return self

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        args, kwargs = self.arguments(tensors)
        return flatten_result(self.model(*args, **kwargs))


def export_program(
    snapshot: Snapshot,
    specs: Sequence["InputSpec"],
    wrap: Callable[[torch.nn.Module], torch.nn.Module] | None = None,
) -> Any:
    """A torch.export program for the specs' shapes, with a dynamic axis wherever they leave one open."""
    inputs = snapshot.inputs_for(specs)
    module = wrap(Flat(snapshot)) if wrap else Flat(snapshot)
    with torch.no_grad():
        if snapshot.file.name == SCRIPT:
            # torch.export cannot look inside TorchScript, but what it dispatches can be recorded.
            from torch.fx.experimental.proxy_tensor import make_fx

            flat = module
            with torch.jit._fuser.optimized_execution(False):
                module = make_fx(lambda *tensors: flat(*tensors))(*inputs)
        dynamic = tuple(
            {axis: torch.export.Dim.DYNAMIC for axis, size in enumerate(spec.open_shape) if size is None}
            or None
            for spec in specs
        )
        shapes = (dynamic,) if any(dynamic) else None
        return torch.export.export(module, inputs, dynamic_shapes=shapes)
