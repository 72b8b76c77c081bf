"""Describes an MXNet checkpoint: NAME-symbol.json, with its weights in NAME-EPOCH.params."""

import ast
import collections
import json
import re
import shutil
from pathlib import Path

import mxnet
import numpy as np
from checkpoint import SYMBOL, WEIGHTS, load_checkpoint

from bakeoff.backend import Made, SourceError, Step
from bakeoff.sources import description


def convert(step: Step) -> Made:
    symbol_file, weights_file = _find_files(step.source)
    shutil.copyfile(symbol_file, step.folder / SYMBOL)
    description.copy_weights(weights_file, step.folder / WEIGHTS)
    try:
        symbol, weights = load_checkpoint(step.folder)
    except mxnet.MXNetError as error:
        raise SourceError(f"MXNet cannot load it: {str(error).strip().splitlines()[-1]}") from error

    inputs = []
    for name in symbol.list_arguments():
        # A loss layer's labels are an argument too, which inference never reads.
        if name in weights or name.endswith("_label"):
            continue
        hints = symbol.attr_dict().get(name, {})
        dtype = np.dtype(mxnet.ndarray.ndarray._DTYPE_MX_TO_NP[max(0, int(hints.get("__dtype__", 0)))]).name
        shape = (
            [None, *(size or None for size in ast.literal_eval(hints["__shape__"])[1:])]
            if "__shape__" in hints
            else None
        )
        inputs.append(description.tensor(name, dtype, shape))
    graph = json.loads(symbol.tojson())
    nodes = graph["nodes"]
    makers = {
        index: (node.get("attrs", {}).get("act_type", node["op"]), [entry[0] for entry in node["inputs"]])
        for index, node in enumerate(nodes)
    }
    description.write(
        step.folder,
        inputs,
        [
            description.tensor(
                f"output_{index}", "float32", None, sigmoid=description.is_sigmoid(head[0], makers)
            )
            for index, head in enumerate(graph["heads"])
        ],
        from_example=True,
        operators=collections.Counter(node["op"] for node in nodes if node["op"] != "null"),
        parameters=sum(int(array.size) for array in weights.values()),
        parameter_bytes=sum(int(array.size) * np.dtype(array.dtype).itemsize for array in weights.values()),
    )
    return Made(
        SYMBOL, [] if weights_file == step.source else [f"The weights are those of {weights_file.name}."]
    )


def _find_files(source: Path) -> tuple[Path, Path]:
    """Unless the weights are named, those of the last epoch are taken."""
    if source.suffix == ".params":
        symbol = source.with_name(re.sub(r"(-\d+)?\.params$", "-symbol.json", source.name))
        if not symbol.is_file():
            raise SourceError(f"its symbol file {symbol} is missing")
        return symbol, source
    if source.is_dir():
        source, *others = sorted(source.glob("*-symbol.json"))
        if others:
            raise SourceError(f"it holds several models; name one, such as {source.name}")
    stem = source.name[: -len("-symbol.json")]
    epochs = {
        int(found[1]): file
        for file in source.parent.iterdir()
        if (found := re.fullmatch(re.escape(stem) + r"-(\d+)\.params", file.name))
    }
    return source, epochs[max(epochs)] if epochs else source.with_name(f"{stem}-0000.params")
