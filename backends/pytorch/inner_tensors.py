"""Records what each innermost module returns; in an exported program, each operator."""

import collections
import functools
from typing import Any

import torch
from eager import Eager

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.snapshot import tensors_in, to_numpy
from bakeoff.sources.traces import Tensor, write_trace


class _Recorder:
    def __init__(self) -> None:
        self.tensors: dict[str, Tensor] = {}
        self.begin_call()

    def begin_call(self) -> None:
        self._uses: collections.Counter[str] = collections.Counter()
        self._latest: list[str] = []

    def record(self, layer: str, op: str, result: Any, inputs: list[str] | None = None) -> None:
        """A module's inputs may come from code between modules, so the module before it stands for them."""
        self._uses[layer] += 1
        name = layer if self._uses[layer] == 1 else f"{layer} #{self._uses[layer]}"
        tensor = self.tensors.setdefault(
            name, Tensor([name], layer, op, self._latest if inputs is None else inputs)
        )
        self._latest = [name]
        for value in tensors_in(result)[:1]:
            tensor.add(to_numpy(value.float() if value.is_floating_point() else value))

    def hook(self, name: str, module: torch.nn.Module, _: object, result: object) -> None:
        self.record(name or "model", type(module).__name__, result)


class _Interpreter(torch.fx.Interpreter):
    recorder: _Recorder

    def run_node(self, node: torch.fx.Node) -> Any:
        result = super().run_node(node)
        if node.op == "call_function":
            op = str(node.target).removeprefix("aten.").partition(".")[0]
            self.recorder.record(node.name, op, result, [each.name for each in node.all_input_nodes])
        return result


def convert(step: Step) -> Made:
    model = Eager(step.as_load())
    module, recorder = model.module, _Recorder()
    if isinstance(module, torch.jit.ScriptModule):
        raise NotImplementedError("TorchScript takes no hooks")
    plain = [output for call in step.calls() for output in model.outputs(model.bind(call)())]
    if not isinstance(module, torch.fx.GraphModule):
        for name, part in module.named_modules():
            if not any(part.children()):
                part.register_forward_hook(functools.partial(recorder.hook, name))
    for call in step.calls():
        recorder.begin_call()
        if isinstance(module, torch.fx.GraphModule):
            interpreter = _Interpreter(module)
            interpreter.recorder = recorder
            interpreter.run(*map(torch.from_numpy, call), enable_io_processing=False)
        else:
            model.bind(call)()
    # Eager mode fuses nothing, so looking inside changes nothing.
    return write_trace(step.folder, list(recorder.tensors.values()), plain, plain)
