"""Every backend that can be tuned makes a bundle whose programs run without bakeoff, two calls at once."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, version

import numpy as np
import pytest
from driving import ROOT
from graphs import save

MODEL = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 4, 3)
        torch.nn.init.constant_(self.conv.weight, 0.5)
        torch.nn.init.zeros_(self.conv.bias)

    def forward(self, z, a):
        return self.conv(z), 2 * a

def build():
    return Model(), (torch.rand(1, 3, 3, 5), torch.rand(1, 4))
"""
MANIFESTS = {
    path.parent.name: tomllib.loads(path.read_text()) for path in ROOT.glob("backends/*/backend.toml")
}
HEADERS = ROOT / "build/onnxruntime/include/onnxruntime/core/session"


def onnxruntime_release(folder):
    """Laid out as its makers' archive is."""
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(HEADERS)
    library = max(distribution("onnxruntime").locate_file("onnxruntime/capi").glob("libonnxruntime.so*"))
    for name in ("libonnxruntime.so", "libonnxruntime.so.1"):
        (folder / "lib" / name).symlink_to(library)
    return str(folder)


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.extended
@pytest.mark.parametrize("name", sorted(name for name, manifest in MANIFESTS.items() if "tune" in manifest))
def test_a_moved_bundle_runs_by_itself(bakeoff, tmp_path, name):
    (tmp_path / "model.py").write_text(MODEL)
    # Each knob is set, so that nothing is searched and the programs must heed them.
    knobs = [
        f"{key}={option['tune'][0]}"
        for key, option in MANIFESTS[name].get("options", {}).items()
        if "tune" in option and key != "quantize"
    ]
    knobs += ["route=onnx-fixed"] * ("routes" in MANIFESTS[name]["tune"])
    choice = name + ":" * bool(knobs) + ",".join(knobs)
    outcome = bakeoff(
        "tune",
        "model.py",
        f"--backend={choice}",
        "--threads=2",
        "--concurrency=2",
        "--batch=1",
        "--effort=quick",
        "--out=made",
    )
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    bundle = (tmp_path / "made").rename(tmp_path / "moved away")
    shutil.rmtree(bakeoff.cache)
    (tmp_path / "model.py").unlink()

    z, a = (np.load(bundle / f"reference/0/input_{index}.npy") for index in range(2))
    assert np.load(bundle / "reference/0/output_0.npy")[0, :, 0, 1] == pytest.approx(
        [z[..., 1:4].sum() / 2] * 4, rel=1e-4
    )
    assert np.load(bundle / "reference/0/output_1.npy") == pytest.approx(2 * a)
    assert f"numpy=={version('numpy')}" in (bundle / "requirements.txt").read_text()
    assert json.loads((bundle / "settings.json").read_bytes())["concurrency"] == 2

    environment = os.environ | {
        "ORT_DISABLE_TELEMETRY": "1",
        "OPENVINO_TELEMETRY_OPTOUT": "1",
        "PYTHON": sys.executable,
    }
    without_bakeoff = (
        "import runpy, sys; sys.modules['bakeoff'] = None; runpy.run_path('run.py', run_name='__main__')"
    )
    assert "The answers agree" in output_of(
        sys.executable, "-c", without_bakeoff, cwd=bundle, env=environment
    )
    adapters = MANIFESTS[name]["adapter"]
    assert (bundle / "run.cpp").exists() == isinstance(adapters, list)
    if isinstance(adapters, list):
        environment["ONNXRUNTIME_ROOT"] = onnxruntime_release(tmp_path / "release")
        output_of("sh", bundle / "build.sh", tmp_path / "run", env=environment)
        assert "The answers agree" in output_of(tmp_path / "run", bundle, env=environment)


@pytest.mark.extended
def test_a_bundle_refuses_another_value_of_an_input_that_was_built_into_its_model(bakeoff, tmp_path):
    text = "(float[1, 6] x, int64[2] size) => (float[a, b] y) { y = Reshape(x, size) }"
    flags = ["--input=size=2,3", "--backend=onnxruntime:route=prepare", "--threads=1", "--effort=quick"]
    outcome = bakeoff("tune", save(tmp_path / "m.onnx", text), *flags, "--out=made")
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    bundle = tmp_path / "made"
    environment = os.environ | {"ONNXRUNTIME_ROOT": onnxruntime_release(tmp_path / "release")}
    output_of("sh", bundle / "build.sh", tmp_path / "run", env=environment)
    assert "The answers agree" in output_of(tmp_path / "run", bundle)

    np.save(bundle / "reference/0/input_1.npy", np.int64([3, 2]))

    for command in ([sys.executable, bundle / "run.py"], [tmp_path / "run", bundle]):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode != 0 and "input size is fixed at" in result.stderr
