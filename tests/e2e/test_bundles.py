"""Every backend that can be tuned makes a bundle whose programs run without bakeoff, two calls at once."""

import json
import os
import platform
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx.reference
import pytest
from driving import ROOT, SETTLED_ONNX_RUNTIME
from graphs import normal, save, small_cnn
from shipping import WITH_THIS_PYTHON, leaks_in, output_of

MODEL = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = torch.nn.Conv2d(3, 4, 3)
        torch.nn.init.constant_(self.conv.weight, 0.5)
        torch.nn.init.zeros_(self.conv.bias)

    def forward(self, z, a):
        return self.conv(z), 2 * a  # TRADE SECRET

def build():
    return Model(), (torch.rand(1, 3, 3, 5), torch.tensor([[0.1234, 0.2345, 0.3456, 0.4567]]))
"""
EXAMPLE = np.float32([0.1234, 0.2345, 0.3456, 0.4567])
APPLICATION = """
import json, os, sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np

sys.modules["bakeoff"] = None
sys.setswitchinterval(1e-6)
from model import Model

settings = json.load(open("settings.json"))
model = Model(settings["model"], settings)
z, a = np.ones((1, 3, 3, 5), np.float32), np.ones((1, 4), np.float32)

def is_right(number):
    first, second = model([number * z, number * a])
    return np.allclose(first, 13.5 * number, rtol=1e-4) and (second == 2 * number).all()

with ThreadPoolExecutor(4) as pool:
    assert all(pool.map(is_right, range(2000)))
numbers = np.float32([3, 1, 2])
first, second = model([numbers.reshape(3, 1, 1, 1) * z, numbers.reshape(3, 1) * a])
assert np.allclose(first[:, 0, 0, 0], 13.5 * numbers, rtol=1e-4) and (second[:, 0] == 2 * numbers).all()
for wrong in (
    [z, np.ones((2, 4), np.float32)], z, [z], [z, a, a], [z[0], a], [z, a[:, :3]], [z, np.float32(1)],
    [z.astype("u1"), a], [z, a.astype(">f4")],
):
    try:
        model(wrong)
    except (TypeError, ValueError) as error:
        assert '"z" as float32 [batch, 3, 3, 5], "a" as float32 [batch, 4]' in str(error), error
    else:
        sys.exit(f"it answered for {wrong}")
print({name: value for name, value in os.environ.items() if "TELEMETRY" in name})
"""
APPLICATION_CPP = """
#include <cstdio>
#include <cstring>
#include <future>
#include "model.hpp"

int main(int argc, char** argv) {
  Model model(std::string(argv[1]) + "/" + settings::model);
  const auto wrong_answers = [&](float first) {
    int wrong = 0;
    for (float number = first; number < first + 1000; ++number) {
      Buffers inputs{std::vector<char>(180), std::vector<char>(16)};
      std::memcpy(inputs[1].data(), &number, 4);
      wrong += *reinterpret_cast<const float*>(model(inputs)[1].data()) != 2 * number;
    }
    return wrong;
  };
  auto other = std::async(std::launch::async, wrong_answers, 5000.F);
  std::printf("%d wrong\\n", wrong_answers(0) + other.get());
  std::vector<Tensor> three{{{3, 3, 3, 5}, std::vector<char>(540)}, {{3, 4}, std::vector<char>(48)}};
  reinterpret_cast<float*>(three[1].data.data())[8] = 21;
  const Tensor doubled = model(three)[1];
  std::printf("%zu bytes end in %g\\n", doubled.data.size(), ((const float*)doubled.data.data())[8]);
  for (Buffers inputs : {Buffers{std::vector<char>(180)},
                         Buffers{std::vector<char>(45), std::vector<char>(16)}}) {
    try {
      model(inputs);
    } catch (const std::invalid_argument& error) {
      std::puts(error.what());
    }
  }
  std::printf("telemetry off: %s\\n", std::getenv("ORT_DISABLE_TELEMETRY") ? "yes" : "no");
}
"""
MANIFESTS = {
    path.parent.name: tomllib.loads(path.read_text()) for path in ROOT.glob("backends/*/backend.toml")
}


@pytest.mark.extended
@pytest.mark.parametrize(
    "name", sorted(name for name, own in MANIFESTS.items() if "tune" in own and name != "tensorrt")
)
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
    concurrency = 2 if "concurrency" in MANIFESTS[name] else 1
    outcome = bakeoff(
        "tune",
        tmp_path / "model.py",
        f"--backend={choice}",
        "--threads=2",
        f"--concurrency={concurrency}",
        "--batch=1",
        "--effort=quick",
        "--out=made",
    )
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    bundle = (tmp_path / "made").rename(tmp_path / "moved away")
    shutil.rmtree(bakeoff.cache)
    (tmp_path / "model.py").unlink()

    assert leaks_in(bundle, tmp_path.parent, ROOT, "TRADE SECRET", EXAMPLE.tobytes()) == []
    z, a = (np.load(bundle / f"reference/0/input_{index}.npy") for index in range(2))
    assert np.load(bundle / "reference/0/output_0.npy")[0, :, 0, 1] == pytest.approx(
        [z[..., 1:4].sum() / 2] * 4, rel=1e-4
    )
    assert np.load(bundle / "reference/0/output_1.npy") == pytest.approx(2 * a)
    assert f"numpy=={version('numpy')}" in (bundle / "requirements.txt").read_text()
    assert json.loads((bundle / "settings.json").read_bytes())["concurrency"] == concurrency

    environment = {key: value for key, value in os.environ.items() if "TELEMETRY" not in key}
    environment["PYTHON"] = sys.executable
    opt_outs = {
        key: value for key, value in MANIFESTS[name].get("environment", {}).items() if "TELEMETRY" in key
    }
    assert str(opt_outs) in output_of(sys.executable, "-c", APPLICATION, cwd=bundle, env=environment)
    without_bakeoff = (
        "import runpy, sys; sys.modules['bakeoff'] = None; runpy.run_path('run.py', run_name='__main__')"
    )
    assert "The answers agree" in output_of(
        sys.executable, "-c", without_bakeoff, cwd=bundle, env=environment
    )
    adapters = MANIFESTS[name]["adapter"]
    assert (bundle / "run.cpp").exists() == isinstance(adapters, list)
    if isinstance(adapters, list):
        output_of("sh", bundle / "build.sh", tmp_path / "run", env=environment)
        assert "The answers agree" in output_of(tmp_path / "run", bundle, env=environment)

        (bundle / "run.cpp").write_text(APPLICATION_CPP)
        output_of("sh", bundle / "build.sh", tmp_path / "run", env=environment | {"CXX": "c++ -w"})
        said = output_of(tmp_path / "run", bundle, env=environment)
        assert said.startswith("0 wrong") and "48 bytes end in 42" in said
        assert said.count('"z" as float32 [batch = 1, 3, 3, 5], 180 bytes') == 2
        assert name != "onnxruntime" or "telemetry off: yes" in said


@pytest.mark.extended
def test_a_bundle_refuses_another_value_of_an_input_that_was_built_into_its_model(bakeoff, tmp_path):
    text = "(float[1, 6] x, int64[2] size) => (float[a, b] y) { y = Reshape(x, size) }"
    flags = ["--input=size=2,3", "--backend=onnxruntime:route=prepare", "--threads=1", "--effort=quick"]
    outcome = bakeoff("tune", save(tmp_path / "m.onnx", text), *flags, "--out=made")
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    bundle = tmp_path / "made"
    output_of("sh", bundle / "build.sh", tmp_path / "run", env=WITH_THIS_PYTHON)
    assert "The answers agree" in output_of(tmp_path / "run", bundle)

    np.save(bundle / "reference/0/input_1.npy", np.int64([3, 2]))

    for command in ([sys.executable, bundle / "run.py"], [tmp_path / "run", bundle]):
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode != 0 and "input size is fixed at" in result.stderr


def test_a_bundle_holds_no_sample_and_no_name_of_one_unless_it_is_asked_to(bakeoff, tmp_path):
    model = small_cnn(tmp_path / "cnn.onnx")
    samples = normal(120, 3, 8, 8, seed=1)
    labels = onnx.reference.ReferenceEvaluator(str(model)).run(None, {"x": samples})[0].argmax(1)
    (tmp_path / "patients").mkdir()
    for number, sample in enumerate(samples):
        np.save(tmp_path / f"patients/patient {number}.npy", sample)
    np.save(tmp_path / "diagnoses.npy", labels)
    flags = [
        "--data",
        tmp_path / "patients",
        "--labels=diagnoses.npy",
        SETTLED_ONNX_RUNTIME,
        "--host=native",
    ]
    flags += ["--threads=1", "--effort=quick", "--out=made"]
    secrets = [tmp_path, "patient", "diagnoses", *(sample.tobytes()[:32] for sample in samples)]

    assert bakeoff("tune", model, *flags, "--precision=int8").code == 0
    assert leaks_in(tmp_path / "made", *secrets) == []
    record = json.loads((tmp_path / "made/record.json").read_bytes())
    assert record["results"][0]["accuracy"]["top1"] == 1 and record["workloads"][0]["sketch"] == []

    (tmp_path / "made").chmod(0o700)
    (tmp_path / "made/model/cnn.onnx").chmod(0o600)
    assert bakeoff("tune", model, *flags, "--keep-samples").code == 0
    assert (np.load(tmp_path / "made/reference/0/input_0.npy") == samples).all((1, 2, 3)).any()
    assert leaks_in(tmp_path / "made", tmp_path) == []
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("made", "made/model/cnn.onnx")] == [
        0o700,
        0o600,
    ]


@pytest.mark.extended
@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 overflows")
def test_an_int8_bundle_from_a_cpu_with_vnni_refuses_one_without(bakeoff, tmp_path):
    def pretend(flags):
        (tmp_path / "root/proc").mkdir(parents=True, exist_ok=True)
        (tmp_path / "root/proc/cpuinfo").write_text(f"flags\t: sse4_2 avx2 {flags}\n")
        bakeoff.environment["BAKEOFF_SYSTEM_ROOT"] = str(tmp_path / "root")

    # Each pair of weights has both signs, so that it answers rightly on whatever CPU runs this test.
    weights = np.abs(normal(128, 128)) * np.float32([[1], [-1]] * 64)
    save(tmp_path / "m.onnx", "(float[N, 128] x) => (float[N, 128] y) { y = MatMul(x, w) }", w=weights)
    np.save(tmp_path / "x.npy", normal(200, 128))
    flags = [
        SETTLED_ONNX_RUNTIME,
        "--host=native",
        "--precision=int8",
        "--max-file-size=40kB",
        "--task=other",
    ]
    flags += ["--data=x.npy", "--threads=1", "--effort=quick", "--out=made"]
    has_vnni = {"avx_vnni", "avx512_vnni", "amx_int8"} & set(Path("/proc/cpuinfo").read_text().split())
    pretend("avx512_vnni")
    outcome = bakeoff("tune", "m.onnx", *flags)
    if not has_vnni:
        assert "without VNNI" in outcome.stderr  # The bundle's own run.py has refused this machine.
        return
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    output_of("sh", tmp_path / "made/build.sh", tmp_path / "run", env=WITH_THIS_PYTHON)

    pretend("")
    assert "no VNNI" in bakeoff("verify", "made").stderr
    haswell = ["qemu-x86_64", "-cpu", "Haswell", "-L", tmp_path / "root"]
    for command in ([tmp_path / "run", tmp_path / "made"], [sys.executable, tmp_path / "made/run.py"]):
        result = subprocess.run([*haswell, *command], capture_output=True, text=True, check=False)
        assert result.returncode == 1 and "without VNNI" in result.stderr, result.stderr
    assert bakeoff("tune", "m.onnx", *flags).code == 0
    assert not json.loads((tmp_path / "made/settings.json").read_bytes())["needs_vnni"]
