"""The main job, from an ONNX file."""

import json
import os
import pty
import subprocess

import numpy as np
import onnx
import pytest
from driving import COMMAND, DIGITS
from graphs import linear, normal, save, vectors


def test_the_default_backends_race_and_the_record_keeps_the_contract(bakeoff):
    outcome = bakeoff.run(DIGITS, "--batch", "1,8", "--threads", "1").agreed()

    assert outcome.record["schema"] == 1
    assert outcome.record["machine"]["usable_cpus"] >= 1
    assert [(row["name"], row["batch"]) for row in outcome.rows] == [
        (f"{backend} fp32", batch) for batch in (1, 8) for backend in ("onnxruntime", "openvino")
    ]
    for row in outcome.rows:
        assert row["host"] == "native"
        assert row["effective"] == {"precision": "fp32", "device": "cpu", "threads": 1}
        assert row["shapes"] == {"digits": [row["batch"], 1, 28, 28]}
        assert row["ratio"]["low"] <= row["ratio"]["value"] <= row["ratio"]["high"]
        samples = [
            sample * 1e-9 / piece["group"] for piece in row["slices"] for sample in piece["samples_ns"]
        ]
        assert row["latency"]["median_s"] == pytest.approx(np.median(samples))
        assert row["peak_bytes"] > 1e6
        assert row["setup"]["installed_bytes"] > 1e6
    assert outcome.column("rank").count("best") == 2
    assert outcome.stdout.splitlines()[-1].startswith("Ship")
    assert "racing 2 candidates" in outcome.stderr
    assert "\x1b" not in outcome.stdout + outcome.stderr
    assert bakeoff.left_nothing()


def test_expected_outputs_are_the_reference(bakeoff, double, tmp_path):
    x = normal(3, 4)
    right = bakeoff.run(double, "--data", vectors(tmp_path / "right", [x], [2 * x])).agreed()
    wrong = bakeoff.run(double, "--data", vectors(tmp_path / "wrong", [x], [3 * x]))

    assert right.column("batch") == [3, 3]
    assert (wrong.code, wrong.column("status")) == (1, ["mismatch", "mismatch"])
    assert "Nothing to ship" in wrong.stdout


def test_several_sources_race_and_are_held_to_the_first(bakeoff, tmp_path):
    for name, seed in (("a", 0), ("same", 0), ("other", 1)):
        onnx.save(linear(seed), tmp_path / f"{name}.onnx")
    outcome = bakeoff.run("a.onnx", "same.onnx", "other.onnx", backends=["onnxruntime"])

    assert outcome.column("source") == ["a.onnx", "same.onnx", "other.onnx"]
    assert outcome.column("status") == ["ok", "ok", "mismatch"]


def test_a_model_that_ignores_its_input_is_inconclusive(bakeoff, tmp_path):
    outcome = bakeoff.run(save(tmp_path / "m.onnx", "(float[4] x) => (float[4] y) { y = Sub(x, x) }"))

    assert outcome.code == 3
    assert [(row["status"], row["agreement"]["verdict"]) for row in outcome.rows] == [
        ("ok", "inconclusive")
    ] * 2


def test_threads_follow_a_containers_quota_and_a_bad_environment_is_reported(bakeoff, double, tmp_path):
    files = {
        "proc/self/cgroup": "0::/",
        "sys/fs/cgroup/cpu.max": "100000 100000",
        "sys/class/thermal/thermal_zone0/temp": "91000",
    }
    for name, text in files.items():
        (tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "root" / name).write_text(text)
    bakeoff.environment["BAKEOFF_SYSTEM_ROOT"] = str(tmp_path / "root")
    outcome = bakeoff.run(double).agreed()

    assert outcome.column("threads") == [1, 1]
    assert "91 °C" in outcome.stdout


def test_a_stored_record_gives_the_same_report_and_its_verdict_can_be_recomputed(bakeoff, double):
    outcome = bakeoff.run(double)
    assert bakeoff("report", bakeoff.record).stdout == outcome.stdout
    assert bakeoff("report", "--recompute", bakeoff.record).code == 0

    outcome.rows[1]["ratio"]["value"] *= 2
    bakeoff.record.write_text(json.dumps(outcome.record))
    tampered = bakeoff("report", "--recompute", bakeoff.record)
    assert tampered.code == 1
    assert "do not follow from its samples" in tampered.stdout


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_told_otherwise(bakeoff, double, no_color):
    bakeoff.run(double, backends=["scripted"])
    ours, theirs = pty.openpty()
    subprocess.run([COMMAND, "report", bakeoff.record], stdout=theirs, env={"NO_COLOR": no_color}, check=True)
    assert (b"\x1b[" in os.read(ours, 4096)) == (not no_color)


def test_doctor_gives_versions_or_the_command_that_installs(bakeoff):
    import onnxruntime

    assert onnxruntime.__version__ in bakeoff("doctor").stdout
    subprocess.run(
        [COMMAND.with_name("python"), "-m", "venv", "--without-pip", bakeoff.folder / "empty"], check=True
    )
    bakeoff.environment["BAKEOFF_PYTHON"] = str(bakeoff.folder / "empty/bin/python")
    assert "pip install openvino" in bakeoff("doctor").stdout


def test_doctor_measures_the_noise(bakeoff):
    outcome = bakeoff("doctor", "--noise")
    assert outcome.code == 0
    assert "this machine resolves differences of about" in outcome.stdout
