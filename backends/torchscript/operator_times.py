"""Times each operator with PyTorch's profiler."""

from adapter import Adapter

from bakeoff.backend import Made, Step
from bakeoff.sdk.pytorch.profile import operators_in
from bakeoff.sources.operators import write_profile


def convert(step: Step) -> Made:
    model = Adapter(step.as_load())
    return write_profile(step.folder, operators_in(model.bind_tensors(next(step.calls())), repeat=True))
