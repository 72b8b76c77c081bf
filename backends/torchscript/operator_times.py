"""Times each operator with PyTorch's profiler."""

from adapter import Adapter

from bakeoff.backend import Made, Step
from bakeoff.sources.operators import write_profile
from bakeoff.sources.pytorch_profile import operators_in


def convert(step: Step) -> Made:
    model = Adapter(step.as_load())
    return write_profile(step.folder, operators_in(model.bind(next(step.calls())), repeat=True))
