"""Whether the gates without labels predict the loss on labels: ./dev bench task_gates 'MODEL FLAGS'...

Each model is an ONNX file, and its flags must give --data and --labels. Its recipes are the runtimes' own
int8, and copies whose weights are rounded to fewer bits. One run with the labels measures what each recipe
loses, and another without them gives the gate's verdict. Nothing here depends on time.
"""

import argparse
import json
import shlex
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from bench import COMMAND, SCRATCH, print_machine, print_table
from onnx import numpy_helper

# Each has its bits, and whether each channel has its own scale.
ROUNDINGS = [(8, True), (7, True), (6, True), (5, True), (4, True), (3, True), (8, False), (6, False)]
INT8 = ["onnxruntime:quantize=static", "onnxruntime:quantize=dynamic", "openvino"]


@dataclass(frozen=True)
class Recipe:
    model: str
    name: str
    accuracy: dict[str, Any]
    agreement: dict[str, Any]

    @property
    def loss(self) -> float:
        """A classifier's is in points, and any other's in percent of the reference's score."""
        return self.loss_at("value")

    def loss_at(self, place: str) -> float:
        change = self.accuracy["change"]
        scale = 1 if self.accuracy["metric"] == "top1" else change["reference"]
        return float(-100 * change["value"][place] / scale)

    @property
    def harm(self) -> str:
        harmless, harmful = (0.5, 2) if self.accuracy["metric"] == "top1" else (2, 6)
        return "harmless" if self.loss < harmless else "harmful" if self.loss > harmful else "between"


def rounded(weights: Any, bits: int, axis: int | None) -> tuple[Any, Any]:
    """Returns the steps and the scales of a symmetric quantiser."""
    others = tuple(each for each in range(weights.ndim) if each != axis)
    scales = np.maximum(np.abs(weights).max(others, keepdims=True), 1e-12) / (2 ** (bits - 1) - 1)
    return np.rint(weights / scales), scales.astype(np.float32)


def round_onnx(source: Path, copy: Path, bits: int, by_channel: bool) -> None:
    """The weights are stored as int8, and the graph widens them."""
    model = onnx.load(source)
    stored = {each.name: each for each in model.graph.initializer}
    for node in list(model.graph.node):
        if node.op_type not in ("Conv", "Gemm", "MatMul") or node.input[1] not in stored:
            continue
        name = node.input[1]
        weights = numpy_helper.to_array(stored[name])
        axis = weights.ndim - 1 if node.op_type == "MatMul" else 0
        steps, scales = rounded(weights, bits, axis if by_channel else None)
        model.graph.initializer.remove(stored.pop(name))
        model.graph.initializer.append(numpy_helper.from_array(steps.astype(np.int8), name + ".steps"))
        model.graph.initializer.append(numpy_helper.from_array(scales, name + ".scales"))
        model.graph.node.insert(0, onnx.helper.make_node("Mul", [name + ".wide", name + ".scales"], [name]))
        model.graph.node.insert(0, onnx.helper.make_node("Cast", [name + ".steps"], [name + ".wide"], to=1))
    onnx.save(model, copy)


def run(kept: Path, arguments: list[str]) -> list[dict[str, Any]]:
    if not kept.exists():
        command = [
            str(COMMAND),
            "run",
            *arguments,
            "--effort=quick",
            "--threads=1",
            "--quiet",
            f"--json={kept}",
        ]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    rows: list[dict[str, Any]] = json.loads(kept.read_bytes())["results"]
    return rows


def recipes_of(arguments: list[str], folder: Path) -> list[Recipe]:
    source, *flags = arguments
    path = Path(source)
    copies = []
    for bits, by_channel in ROUNDINGS:
        copies.append(SCRATCH / path.stem / f"{bits} bits by {'channel' if by_channel else 'tensor'}.onnx")
        copies[-1].parent.mkdir(exist_ok=True)
        round_onnx(path, copies[-1], bits, by_channel)
    calibration = [flag for flag in flags if flag.startswith("--calibration")]
    flags = [flag for flag in flags if flag not in calibration]
    runs = {
        "int8": [source, "--precision=int8", *calibration, *(f"--backend={each}" for each in INT8)],
        "weights": [source, *map(str, copies), "--backend=onnxruntime"],
    }
    recipes = []
    for kind, own in runs.items():
        scored = run(folder / f"{path.stem}-{kind}-scored.json", own + flags)
        gated = run(
            folder / f"{path.stem}-{kind}.json", own + [each for each in flags if "--labels" not in each]
        )
        for truth, row in zip(scored, gated, strict=True):
            if truth["accuracy"] and row["agreement"] and (kind == "int8" or row["source"] != source):
                name = row["name"] if kind == "int8" else Path(row["source"]).stem
                recipes.append(Recipe(path.stem, name, truth["accuracy"], row["agreement"]))
    return recipes


def line_for(recipe: Recipe) -> list[str]:
    task = next((output["task"] for output in recipe.agreement["outputs"] if output["task"]), None)
    figures = ", ".join(f"{own['name']} {own['value']:.3g}" for own in task["figures"]) if task else ""
    verdict = recipe.agreement["verdict"]
    loss = f"{recipe.loss:.2f} ({recipe.loss_at('high'):.1f} to {recipe.loss_at('low'):.1f})"
    return [recipe.model, recipe.name, loss, recipe.harm, figures, verdict]


def summary_of(name: str, recipes: list[Recipe]) -> list[str]:
    cells = [name]
    for harm in ("harmless", "between", "harmful"):
        verdicts = Counter(recipe.agreement["verdict"] for recipe in recipes if recipe.harm == harm)
        unsure = f" ({verdicts['inconclusive']} inconclusive)" if verdicts["inconclusive"] else ""
        cells.append(f"{verdicts['pass']} of {verdicts.total()}{unsure}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=shlex.split, help="a file, with flags as --name=value")
    parser.add_argument(
        "--records", type=Path, help="a folder that keeps the runs; those in it are not repeated"
    )
    options = parser.parse_args()
    folder = options.records or SCRATCH
    folder.mkdir(parents=True, exist_ok=True)
    print_machine()
    with ThreadPoolExecutor(2) as pool:
        by_model = list(pool.map(lambda arguments: recipes_of(arguments, folder), options.models))
    recipes = [recipe for own in by_model for recipe in own]
    print_table(["Model", "Recipe", "Loss", "Harm", "Figures", "Verdict"], map(line_for, recipes))
    print()
    lines = [summary_of(own[0].model, own) for own in by_model if own]
    print_table(
        ["Model", "Harmless recipes that pass", "In between", "Harmful"], [*lines, summary_of("All", recipes)]
    )


if __name__ == "__main__":
    main()
