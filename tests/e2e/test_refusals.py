"""A refusal names the true cause, and its advice works."""

import os
import re
import subprocess

import numpy as np
import onnx
import pytest
from driving import COMMAND
from graphs import graph, normal, save

pytestmark = pytest.mark.quick

ORT = ["onnxruntime"]


def in_own_namespace(bakeoff, script, *options):
    if subprocess.run(["unshare", *options, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this machine gives no namespaces")
    command = ["unshare", *options, "sh", "-c", script, COMMAND]
    return subprocess.run(
        command, cwd=bakeoff.folder, env=bakeoff.environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("flags", [[], ["--calibration-samples=3"]])
def test_as_many_samples_as_are_asked_for_are_enough(bakeoff, tmp_path, flags):
    text = "(float[N, 64] x) => (float[N, 64] y) { y = MatMul(x, w) }"
    model = save(tmp_path / "m.onnx", text, w=np.eye(64, dtype=np.float32)[::-1])

    def run(count):
        np.save(tmp_path / "x.npy", np.sign(normal(count, 64)))
        return bakeoff.run(model, "--data=x.npy", "--precision=int8", "--task=other", *flags, backends=ORT)

    asked = int(re.search(r"at least (\d+)", run(5).said)[1])
    assert asked == (35 if flags else 42)
    run(asked).agreed()
    assert run(asked - 1).code == 3


def test_layers_inside_local_functions_are_found(bakeoff, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17, "my": 1]>
        g (float[N, 3, 8, 8] x) => (float[N, 8, 8, 8] y) { y = my.Block(x, w) }
        <domain: "my", opset_import: ["": 17]>
        Block (a, w) => (b) { c = Conv<pads = [1, 1, 1, 1]>(a, w) b = Relu(c) }""")
    model.graph.initializer.extend(graph("() => () {}", w=normal(8, 3, 3, 3)).graph.initializer)
    onnx.save(model, tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", normal(64, 3, 8, 8))
    bakeoff.run("m.onnx", "--data=x.npy", "--precision=fp32,int8", backends=[*ORT, "openvino"]).agreed()


@pytest.mark.empty_cache
def test_a_full_disk_is_not_a_missing_runtime(bakeoff, double):
    bakeoff.cache.mkdir()
    script = 'mount -t tmpfs -o size=64k none cache; cat /dev/zero >cache/filler; exec "$0" run double.onnx'
    result = in_own_namespace(bakeoff, script, "--user", "--map-root-user", "--mount")
    assert result.returncode == 1 and "its disk is full" in result.stderr, result.stdout + result.stderr
    assert "not installed" not in result.stdout + result.stderr


def test_a_class_folder_that_cannot_be_read_is_not_an_empty_one(bakeoff, double, tmp_path):
    for number in range(4):
        (tmp_path / f"set/{number}").mkdir(parents=True)
        np.save(tmp_path / f"set/{number}/0.npy", np.eye(4, dtype=np.float32)[number])
    (tmp_path / "set/2").chmod(0)
    # A user namespace without a mapping takes away root's right to read everything.
    result = in_own_namespace(bakeoff, 'exec "$0" run double.onnx --labels set', "--user")
    (tmp_path / "set/2").chmod(0o700)
    assert result.returncode == 2 and "set/2: Permission denied" in result.stderr, result.stdout


@pytest.mark.parametrize("kind", ["empty", "dangling"])
def test_a_sample_that_cannot_be_read_is_not_passed_over(bakeoff, double, tmp_path, kind):
    (tmp_path / "set").mkdir()
    np.save(tmp_path / "set/0.npy", normal(4))
    (tmp_path / "set/1.npy").touch() if kind == "empty" else os.symlink("gone", tmp_path / "set/1.npy")
    bakeoff.run(double, "--data=set").refused("1.npy")


def test_a_source_that_never_ran_is_not_a_success(bakeoff, double, tmp_path):
    other = save(tmp_path / "other.onnx", "(int64[N, 4] x) => (int64[N, 4] y) { y = Add(x, x) }")
    outcome = bakeoff.run(double, other, backends=ORT)
    assert (outcome.column("status"), outcome.code) == (["ok", "unsupported"], 1)


def test_settings_and_records_open_as_an_editor_saved_them(bakeoff, double, tmp_path):
    bakeoff.environment["HOME"] = str(tmp_path / "home")
    (tmp_path / "home").mkdir()
    np.save(tmp_path / "home/x.npy", normal(8, 4))
    (tmp_path / "s.toml").write_text('source = "double.onnx"\r\ndata = "~/x.npy"\r\n', "utf-16")

    outcome = bakeoff.run("--config=s.toml", backends=ORT).agreed()
    assert outcome.record["workloads"][0]["inputs"] == "your data"
    (tmp_path / "wide.json").write_text(bakeoff.record.read_text(), "utf-16")
    assert bakeoff("report", "wide.json").stdout == outcome.stdout
