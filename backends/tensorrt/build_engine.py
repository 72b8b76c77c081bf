"""Builds an engine from an ONNX file, for this GPU and this version of TensorRT."""

import re
import time
from typing import Any

import numpy as np
import tensorrt
from error_log import ErrorLog
from names import given_name

from bakeoff.backend import InputSpec, Made, SourceError, Step
from bakeoff.sdk import cuda


class _Progress(tensorrt.IProgressMonitor):  # type: ignore[misc]
    """Phases nest, and the outer two tell enough."""

    def __init__(self, step: Step) -> None:
        tensorrt.IProgressMonitor.__init__(self)
        self._report = step.report
        self._phases: dict[str, list[int]] = {}

    def phase_start(self, phase_name: str, parent_phase: str | None, num_steps: int) -> None:
        self._phases[phase_name] = [0, num_steps]

    def step_complete(self, phase_name: str, step: int) -> bool:
        self._phases[phase_name][0] = step + 1
        if phase_name in (outer := list(self._phases)[:2]):
            self._report("{} {} of {}".format(outer[-1], *self._phases[outer[-1]]))
        return True

    def phase_finish(self, phase_name: str) -> None:
        self._phases.pop(phase_name, None)


def _batch_range(text: str, batch: int) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9]\d*)-([1-9]\d*)", text)
    if found is None:
        raise SourceError(f'batches takes a range such as 1-64, not "{text}"')
    if not int(found[1]) <= batch <= int(found[2]):
        raise NotImplementedError(f"batch {batch} is outside batches={text}")
    return int(found[1]), int(found[2])


def _profile(builder: Any, network: Any, specs: dict[str, InputSpec], batches: str) -> Any:
    profile, is_ranged = builder.create_optimization_profile(), False
    batch = next((spec.shape[0] for spec in specs.values() if spec.shape), None)
    for tensor in map(network.get_input, range(network.num_inputs)):
        spec = specs[given_name(tensor.name, specs)]
        if np.dtype(tensorrt.nptype(tensor.dtype)).name != spec.dtype:
            raise NotImplementedError(f'TensorRT cannot take input "{spec.name}" as {spec.dtype}')
        least = usual = most = spec.shape
        if tensor.is_shape_tensor:
            if spec.values is None:
                raise NotImplementedError(f'input "{spec.name}" decides a shape; fix its values with --input')
            profile.set_shape_input(tensor.name, *[list(map(int, spec.values))] * 3)
        elif -1 in tuple(tensor.shape):
            if batches and batch and tensor.shape[0] == -1 and usual[0] == batch:
                least, most = ((size, *usual[1:]) for size in _batch_range(batches, batch))
                is_ranged = True
            profile.set_shape(tensor.name, least, usual, most)
    if batches and not is_ranged:
        raise NotImplementedError("batches needs a model whose batch size is open")
    return profile


def convert(step: Step) -> Made:
    precision = step.options["precision"]
    cuda.gpu_for(precision)
    log = ErrorLog()
    builder = tensorrt.Builder(log)
    # From version 11 on there is no other kind.
    network = builder.create_network(1 << int(tensorrt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = tensorrt.OnnxParser(network, log)
    if not parser.parse_from_file(str(step.source)):
        if parser.num_errors == 0:
            log.require(None, "TensorRT cannot read the model")
        raise NotImplementedError(f"TensorRT cannot take the model: {parser.get_error(0).desc()}")

    config = builder.create_builder_config()
    (config.set_flag if precision == "tf32" else config.clear_flag)(tensorrt.BuilderFlag.TF32)
    config.builder_optimization_level = int(step.options["level"])
    config.progress_monitor = _Progress(step)
    specs = {spec.name: spec for spec in step.inputs}
    config.add_optimization_profile(_profile(builder, network, specs, step.options["batches"]))
    start = time.monotonic()
    engine = log.require(builder.build_serialized_network(network, config), "the build failed")
    facts = {"build_s": f"{time.monotonic() - start:.2f}"}
    if precision in ("fp32", "tf32"):  # For the others, the step before has counted.
        facts["precision"] = "tf32" if config.get_flag(tensorrt.BuilderFlag.TF32) else "fp32"
    (step.folder / "model.engine").write_bytes(engine)
    return Made("model.engine", facts=facts)
