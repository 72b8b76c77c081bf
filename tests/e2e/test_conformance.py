"""What every real backend must do, on each of its hosts.

A new backend joins by itself. If it takes no PyTorch or ONNX sources, it needs a model in conformers.py.
"""

import collections
import functools
import tomllib

import conformers
import numpy as np
import pytest
from driving import ROOT, Bakeoff, python_of, run_script
from graphs import normal, vectors

MANIFESTS = {
    path.parent.name: tomllib.loads(path.read_text()) for path in sorted(ROOT.glob("backends/*/backend.toml"))
}
WITHOUT_INTEGERS = {"ncnn"}


def groups():
    """The --backend flags that race together. Only "main" is quick and needs no further packages."""
    found = collections.defaultdict(list)
    for name, manifest in MANIFESTS.items():
        if "functions" in manifest["routes"]:  # It takes no models; see test_race.py.
            continue
        if "adapter" not in manifest:  # It only generates text; see test_generation.py.
            continue
        if "cpu" not in manifest.get("devices", ["cpu"]):  # See test_gpu.py.
            continue
        first, *others = (
            manifest["adapter"] if isinstance(manifest["adapter"], list) else [manifest["adapter"]]
        )
        if not {"pytorch", "onnx"} & set(manifest["routes"]):
            found[name] += [name, "onnxruntime:host=native"]
        elif name in WITHOUT_INTEGERS:
            found["floats"].append(name)
        else:
            found[
                "main"
                if "pytorch" in [*manifest.get("default_for", ["pytorch"]), *manifest.get("formats", [])]
                else "slow"
            ].append(f"{name}:host={first['host']}" if others else name)
        for adapter in others:
            found["slow" if "build" in adapter else "main"].append(f"{name}:host={adapter['host']}")
    return found


GROUPS = groups()
ENTRIES = [
    pytest.param(
        group,
        choice,
        marks=[pytest.mark.xdist_group(f"conformance-{group}"), *[pytest.mark.extended] * (group != "main")],
    )
    for group, choices in GROUPS.items()
    for choice in choices
]


@pytest.fixture(scope="module")
def race(tmp_path_factory):
    """Runs a group once: a sweep against its own framework, then one call against arithmetic."""

    @functools.cache
    def race(group):
        bakeoff = Bakeoff(tmp_path_factory.mktemp("conformance"), shares_conversions=True)
        bakeoff.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # Few users have it.
        steps_type = "float32" if group == "floats" else "int64"
        script, source = conformers.OTHERS.get(group, (conformers.PYTORCH, "model.py"))
        script = script.replace("STEPS", steps_type)
        if group in conformers.OTHERS:
            run_script(script, bakeoff.folder, python_of(group))
        else:
            (bakeoff.folder / source).write_text(script)
        swept = bakeoff.run(source, "--batch=1,3", "--threads=1", backends=GROUPS[group])

        z, a, steps = (
            np.ones((3, 64), np.float32),
            normal(3, 64),
            np.arange(6, dtype=steps_type).reshape(3, 2),
        )
        # 64 × (1 + 2^-12) in true fp32, and 64 in bf16, fp16 or TF32.
        expected = [np.full((3, 64), 64.015625, np.float32), z - 2 * a, steps + 1]
        # Near 0, where runtimes' approximations are accurate only beside 1.
        expected.append((1 / (1 + np.exp(13 - a))).reshape(3, 8, 8))
        data = vectors(bakeoff.folder / "vectors", [z, a, normal(3, 2), steps], expected)
        return swept, bakeoff.run(
            source, "--data", data, "--threads=2", "--tolerance=1e-6", backends=GROUPS[group]
        )

    return race


def rows_of(outcome, choice):
    rows = [row for row in outcome.rows if row["name"] == f"{choice} fp32"]
    assert rows, outcome.stdout
    for row in rows:
        assert row["status"] == "ok", row["reason"]
    return rows


@pytest.mark.parametrize(("group", "choice"), ENTRIES)
class TestBackend:
    def test_agrees_with_the_framework_at_every_batch_size(self, race, group, choice):
        rows = rows_of(race(group)[0], choice)
        assert [(row["batch"], row["agreement"]["verdict"]) for row in rows] == [(1, "pass"), (3, "pass")]

    def test_pairs_several_inputs_and_outputs_and_computes_in_true_fp32(self, race, group, choice):
        (row,) = rows_of(race(group)[1], choice)
        assert list(row["shapes"]) == ["a", "steps", "unused", "z"]
        assert len(row["agreement"]["outputs"]) == 4
        assert row["agreement"]["max_abs"] < 1e-5
        assert (row["effective"]["precision"], row["effective"]["device"]) == ("fp32", "cpu")

    def test_reads_back_its_threads(self, race, group, choice):
        one, two = (rows_of(outcome, choice)[0] for outcome in race(group))
        assert one["effective"]["threads"] == 1
        assert two["effective"]["threads"] == 2 or any("threads asked for" in note for note in two["notes"])

    def test_reports_its_host_version_and_costs(self, race, group, choice):
        swept = race(group)[0]
        row = rows_of(swept, choice)[0]
        adapters = MANIFESTS[row["backend"]]["adapter"]
        first = adapters[0] if isinstance(adapters, list) else adapters
        assert row["host"] == (choice.partition("host=")[2] or first["host"])
        assert swept.record["runtimes"][row["backend"]]
        assert min(row["setup"][cost] for cost in ("load_s", "first_call_s", "artifact_bytes")) > 0
        assert row["peak_bytes"] > 0

    def test_converts_again_only_for_a_step_that_depends_on_the_threads(self, race, group, choice):
        before, setup = (rows_of(outcome, choice)[-1]["setup"] for outcome in race(group))
        steps = [
            MANIFESTS[owner]["steps"][name] for owner, name in (step.split(".") for step in setup["route"])
        ]
        is_the_same = setup["cached"] and setup["convert_s"] == before["convert_s"]
        assert is_the_same == (
            bool(steps) and not any("threads" in step.get("options", []) for step in steps)
        )


@pytest.mark.extended
@pytest.mark.xdist_group("conformance-slow")
def test_iree_takes_pytorch_through_turbine(race):
    assert rows_of(race("slow")[0], "iree")[0]["setup"]["route"] == ["iree.turbine", "iree.compile"]


@pytest.mark.xdist_group("conformance-main")
def test_a_shared_step_runs_once(race):
    rows = [row for row in race("main")[0].rows if row["setup"]["route"] == ["pytorch.onnx"]]
    assert len(rows) == 8 and len({row["setup"]["convert_s"] for row in rows}) == 1
    assert race("main")[0].stderr.count("building the PyTorch model") == 1
