"""Compiles from an empty cache, so that the cost is known apart, and keeps that cache for every launch."""

import shutil

from bakeoff.backend import Made, Step
from bakeoff.sdk.native import require_python_headers
from bakeoff.sdk.pytorch import inductor


def convert(step: Step) -> Made:
    cache = inductor.use_empty_cache()
    require_python_headers("torch.compile")
    from compiled_module import CACHE, CompiledModule

    from bakeoff.sdk.pytorch.profile import lowered_facts
    from bakeoff.sdk.pytorch.snapshot import to_numpy

    model = CompiledModule(step.as_load())
    model.bind([to_numpy(tensor) for tensor in model.snapshot.inputs_for(step.inputs)])()
    shutil.copytree(step.source.parent, step.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    shutil.copytree(cache, step.folder / CACHE, ignore=shutil.ignore_patterns("locks"))
    return Made(
        step.source.name,
        ["its conversion time is a cold compilation, and its first call one from a warm cache"],
        lowered_facts(model.snapshot, step.inputs, step.options["precision"]),
    )
