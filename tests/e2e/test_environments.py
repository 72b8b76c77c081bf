"""Backends and steps in other virtual environments, and `bakeoff install`."""

import subprocess
import sys
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from driving import ROOT, venv

pytestmark = pytest.mark.empty_cache


def test_two_versions_of_a_runtime_race_each_other(bakeoff, double):
    uv = [Path(sys.executable).with_name("uv"), "--system-certs", "--quiet"]
    subprocess.run(
        [*uv, "pip", "install", "--python", venv(bakeoff.folder / "old one"), "onnxruntime==1.20.1"],
        check=True,
    )

    old = "onnxruntime:python=old one/bin/python"
    outcome = bakeoff.run(double, backends=["onnxruntime", old, old + ",host=python"]).agreed()

    new = distribution("onnxruntime").version
    assert [row["facts"]["version"] for row in outcome.rows] == [new, "1.20.1", "1.20.1"]
    assert outcome.record["runtimes"] == {"onnxruntime": new, old: "1.20.1"}


def test_an_environment_without_the_runtime_never_borrows_the_usual_one(bakeoff, double):
    venv(bakeoff.folder / "bare")
    outcome = bakeoff.run(double, backends=["onnxruntime", "onnxruntime:python=bare"])

    assert (outcome.code, outcome.column("status")) == (1, ["ok", "unavailable"])
    assert "bare/bin/python has no package onnxruntime" in outcome.rows[1]["reason"]


def test_one_step_can_run_elsewhere(bakeoff, double):
    bare = venv(bakeoff.folder / "bare")  # The adapter could not run there: it has no NumPy.
    (row,) = bakeoff.run(double, backends=["hosted:first.python=bare"]).agreed().rows
    assert row["facts"]["converted_in"] == str(bare)


@pytest.mark.parametrize(
    ("backend", "words"),
    [
        ("onnxruntime:python=absent/bin/python", ["python=absent/bin/python is not Python 3.11"]),
        ("onnxruntime:python=/bin/true", ["is not Python 3.11"]),
        (f"onnxruntime:lower.python={sys.executable}", ['no step "onnxruntime.lower"', "onnxruntime.pin"]),
        ("pytorch:host=native", ['cannot be "native"; it takes: python']),
        ("all:host=python", ["all takes no options"]),
    ],
)
def test_a_wrong_environment_or_host_is_refused(bakeoff, double, backend, words):
    bakeoff.run(double, backends=[backend]).refused(*words)


@pytest.fixture
def apart(bakeoff):
    """A backend whose one package is in a local wheel."""
    with zipfile.ZipFile(bakeoff.folder / "doubling-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            "doubling-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: doubling\nVersion: 1.0\n"
        )
        wheel.writestr("doubling-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("doubling-1.0.dist-info/RECORD", "")
    manifest = bakeoff.folder / "backends/apart/backend.toml"
    manifest.parent.mkdir(parents=True)
    (manifest.parent / "adapter.so").symlink_to(ROOT / "build/dev/test-backends/scripted/adapter.so")
    head = 'package = "doubling"\ninstall = "bakeoff install apart"\nvenv = { packages = ["doubling"] }\n'
    manifest.write_text(head + (ROOT / "tests/backends/scripted/backend.toml").read_text())
    bakeoff.environment |= {
        "BAKEOFF_BACKENDS": "backends",
        "BAKEOFF_ENVIRONMENTS": "envs",
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": str(bakeoff.folder),
    }
    return manifest


def test_an_environment_is_installed_when_asked_for_and_never_before(bakeoff, double, apart):
    before = bakeoff.run(double, backends=["apart"])
    assert (before.code, before.rows[0]["reason"]) == (1, "not installed; run: bakeoff install apart")
    assert not (bakeoff.folder / "envs").exists()

    assert "apart now runs in" in bakeoff("install", "apart").stdout
    assert bakeoff.run(double, backends=["apart"]).agreed().record["runtimes"] == {"apart": "1.0"}


def test_a_failed_install_says_why_and_keeps_the_environment_that_worked(bakeoff, double, apart):
    assert bakeoff("install", "apart").code == 0
    apart.write_text(apart.read_text().replace('["doubling"]', '["doubling==2"]'))

    failed = bakeoff("install", "apart")
    assert failed.code == 1
    assert "cannot install apart" in failed.stderr and "doubling==2" in failed.stderr
    assert not list(bakeoff.folder.glob("envs/.unfinished/*"))
    bakeoff.run(double, backends=["apart"]).agreed()


def test_install_refuses_what_has_no_environment(bakeoff):
    bakeoff("install", "pytorch").refused("pip install torch")
    bakeoff("install", "nope").refused('no backend "nope"')
