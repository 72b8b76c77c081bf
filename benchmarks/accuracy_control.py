"""Sets `bakeoff tune` beside NNCF's accuracy control and Olive, at one limit on a classifier's mean KL.

Give it an ONNX classifier whose output is logits, and an .npy file of at least 800 preprocessed samples.
All three results then race ONNX Runtime's defaults in one run, on samples that neither peer has seen.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import nncf
import numpy as np
import openvino
from bench import COMMAND, SCRATCH, print_machine, print_table

# These are the counts that `tune` takes at most to calibrate and to search.
CALIBRATING = SEARCHING = 256


def log_shares(model: Any, calls: list[Any]) -> Any:
    logits = np.concatenate([model(call)[0] for call in calls]).astype(np.float64)
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def quantise(source: Path, samples: Any, limit: float, out: Path) -> None:
    model = openvino.convert_model(source, input=[[1, *samples.shape[1:]]])
    reference = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    searched = list(samples[CALIBRATING : CALIBRATING + SEARCHING, None])
    items = list(zip(searched, log_shares(reference, searched), strict=True))

    def validate(compiled: Any, subset: Any) -> tuple[float, list[float]]:
        calls, expected = zip(*subset, strict=True)
        # NNCF wants a score that rises with quality, and divides by that of the source.
        scores = 1 - (np.exp(expected) * (expected - log_shares(compiled, list(calls)))).sum(axis=1)
        return float(scores.mean()), scores.tolist()

    calibration = nncf.Dataset(list(samples[:CALIBRATING, None]))
    validation = nncf.Dataset(items, lambda item: item[0])
    quantised = nncf.quantize_with_accuracy_control(
        model, calibration, validation, validate, max_drop=limit, subset_size=CALIBRATING
    )
    openvino.save_model(quantised, out, compress_to_fp16=False)


def record_of(*arguments: object) -> Any:
    command = [str(COMMAND), *map(str, arguments), "--host=python", "--json=-", "--quiet"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--max-kl", type=float, default=0.01)
    parser.add_argument("--olive", type=Path, metavar="PYTHON", help="of an environment with olive-ai")
    arguments = parser.parse_args()
    model, limit = arguments.model, f"--max-kl={arguments.max_kl}"
    samples = np.random.default_rng(0).permutation(np.load(arguments.samples))
    np.save(seen := SCRATCH / "seen.npy", samples[: CALIBRATING + SEARCHING])
    np.save(unseen := SCRATCH / "unseen.npy", samples[CALIBRATING + SEARCHING :])
    print_machine()

    start = time.monotonic()
    bundle = SCRATCH / "bundle"
    record_of("tune", model, f"--data={arguments.samples}", "--precision=int8", limit, f"--out={bundle}")
    shipped = json.loads((bundle / "settings.json").read_bytes())
    made = [("bakeoff tune", bundle / shipped["model"], shipped["backend"], time.monotonic() - start)]

    start = time.monotonic()
    quantise(model, samples, arguments.max_kl, SCRATCH / "nncf.xml")
    made.append(("NNCF", SCRATCH / "nncf.xml", "openvino", time.monotonic() - start))

    if arguments.olive:
        start = time.monotonic()
        search = [model, seen, arguments.max_kl, round(made[0][3]), SCRATCH / "olive"]
        script = Path(__file__).with_name("olive_search.py")
        subprocess.run([arguments.olive, script, *map(str, search)], stdout=sys.stderr, check=True)
        found = next(iter(SCRATCH.glob("olive/output/**/*.onnx")), model)
        made.append(("Olive", found, "onnxruntime", time.monotonic() - start))

    sources = [source for _, source, _, _ in made if source != model]
    backends = ["--backend=onnxruntime", "--backend=openvino"]
    rows = record_of("run", model, *sources, *backends, f"--data={unseen}", limit)["results"]
    lines = []
    for name, source, backend, wall_s in made:
        row = next(row for row in rows if (row["source"], row["backend"]) == (str(source), backend))
        speed_up = " to ".join(f"{1 / row['ratio'][end]:.2f}" for end in ("high", "low"))
        kl = "the source" if source == model else f"{row['agreement']['kl']:.4f}"
        lines.append([name, backend, f"{1 / row['ratio']['value']:.2f} ({speed_up})", kl, f"{wall_s:.0f} s"])
    print_table(["Tool", "Runtime", "Speed-up", "Mean KL", "Wall time"], lines)


if __name__ == "__main__":
    main()
