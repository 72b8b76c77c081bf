"""Describes a SavedModel or a Keras file."""

import shutil
import traceback
from typing import Any

from flat_model import SIGNATURE, FlatModel
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description


def convert(step: Step) -> Made:
    source = step.source.parent if step.source.suffix == ".pb" else step.source
    if source.is_dir():
        copy = step.folder / "model"
        copy.mkdir()
        shutil.copyfile(source / "saved_model.pb", copy / "saved_model.pb")
        for part in ("variables", "assets"):
            if (source / part).is_dir():
                shutil.copytree(source / part, copy / part, copy_function=shutil.copyfile)
        copy.with_name(SIGNATURE).write_text(step.options["signature"])
    elif step.options["signature"]:
        raise SourceError("a Keras file has no signatures")
    else:
        copy = shutil.copyfile(source, step.folder / f"model{source.suffix.lower()}")
    try:
        model = FlatModel(copy)
    except SourceError:
        raise
    except Exception as error:
        raise SourceError(
            f"TensorFlow cannot load it: {str(error).replace(str(copy), str(source))}"
        ) from error

    function = model.function().get_concrete_function(*model.specs)
    outputs = zip(model.output_names, function.structured_outputs, _sigmoids(function), strict=True)
    description.write(
        step.folder,
        [_tensor(spec.name, spec) for spec in model.specs],
        [_tensor(name, output) | {"sigmoid": sigmoid} for name, output, sigmoid in outputs],
    )
    return Made(copy.name)


def _sigmoids(function: Any) -> list[bool]:
    """For each output. Freezing inlines the nested functions that hide where it comes from."""
    try:
        frozen = convert_variables_to_constants_v2(function)
    except Exception:
        traceback.print_exc()
        return [False] * len(function.outputs)
    operations = frozen.graph.get_operations()
    makers = {
        made.name: (it.type, [used.name for used in it.inputs]) for it in operations for made in it.outputs
    }
    return [description.is_sigmoid(output.name, makers) for output in frozen.outputs]


def _tensor(name: str, tensor: Any) -> description.Tensor:
    return description.tensor(
        name, tensor.dtype.name, None if tensor.shape.rank is None else tensor.shape.as_list()
    )
