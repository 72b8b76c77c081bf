"""Describes an ncnn model: a .param file, with its weights in a .bin file beside it."""

import collections
import re

import blobs
import ncnn

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description

_MAGIC = "7767517"
# It comes before each tensor of weights that is stored in 16 bits.
_HALF_TAG = (0x01306B47).to_bytes(4, "little")


def convert(step: Step) -> Made:
    text = step.source.read_text(encoding="utf-8-sig", errors="replace")
    if not text.startswith(_MAGIC):
        raise SourceError(f"it is not an ncnn .param file, which starts with {_MAGIC}")
    param = step.folder / "model.param"
    param.write_text(text)
    description.copy_weights(step.source.with_suffix(".bin"), param.with_suffix(".bin"))
    layers = blobs.layers_in(param)
    net = ncnn.Net()
    if complaint := blobs.load_layers(net, param):
        raise SourceError(complaint)
    if net.load_model(str(param.with_suffix(".bin"))) != 0:
        raise SourceError(
            f"its weights file {step.source.with_suffix('.bin')} is cut off, or belongs to another model"
        )
    inputs, outputs = net.input_names(), net.output_names()
    # pnnx numbers the outputs in the model's order, which need not be that of their layers.
    if all(re.fullmatch(r"out\d+", name) for name in outputs):
        outputs.sort(key=lambda name: int(name[3:]))

    example = step.source.with_name(f"{step.source.stem.removesuffix('.ncnn')}_ncnn.py")
    script = example.read_text(errors="replace") if example.is_file() else ""
    axes = blobs.batch_axes(script)
    shapes: dict[str, list[int | str] | None] = {}
    for name in inputs:
        shape = _declared_shape(layers, name) or _example_shape(script, name)
        is_batched = axes.get(name, 0) == 0
        shapes[name] = ["batch" if is_batched else shape[0], *shape[1:]] if shape else None
    with param.with_suffix(".bin").open("rb") as weights:
        is_half = _HALF_TAG in weights.read(1 << 16)
    description.write(
        step.folder,
        [description.tensor(name, "float32", shape) for name, shape in shapes.items()],
        [description.tensor(name, "float32", None) for name in outputs],
        from_example=True,
        quantised=any(_has_int8_weights(layer) for layer in layers),
        weights="fp16" if is_half else "",
        operators=collections.Counter(layer[0] for layer in layers),
    )
    blobs.save(
        param,
        [blobs.Blob(name, axes.get(name, 0), place) for place, name in enumerate(inputs)],
        [blobs.Blob(name, axes.get(name, 0)) for name in outputs],
    )
    return Made(param.name)


def _settings(layer: list[str]) -> dict[str, str]:
    return dict(word.split("=", 1) for word in layer[4:] if "=" in word)


def _has_int8_weights(layer: list[str]) -> bool:
    return layer[0].startswith(("Convolution", "InnerProduct")) and _settings(layer).get("8", "0") != "0"


def _declared_shape(layers: list[list[str]], name: str) -> list[int] | None:
    """An Input layer may state its width (0), height (1), depth (11) and channels (2)."""
    settings = next(_settings(layer) for layer in layers if layer[0] == "Input" and layer[4] == name)
    sizes = [int(settings[key]) for key in ("2", "11", "1", "0") if int(settings.get(key, "0")) > 0]
    return [1, *sizes] if sizes else None


def _example_shape(script: str, name: str) -> list[int] | None:
    found = re.search(rf"\b{re.escape(name)} = torch\.rand\(([\d, ]+), dtype", script)
    return [int(size) for size in found[1].split(",")] if found else None
