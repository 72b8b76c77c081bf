"""A file that changes during a run spoils neither the cache, nor a verdict, nor a bundle."""

import os
import shutil

import numpy as np
import onnx
import pytest
from driving import TEST_BACKENDS
from graphs import graph, normal, save

pytestmark = [pytest.mark.quick, pytest.mark.empty_cache]


def changing(bakeoff, process, progress, change):
    """The backend waits at its marker, a pipe, until the change has been made."""
    assert any(progress in line for line in process.stderr)
    change()
    gate = os.open(bakeoff.folder / "gate", os.O_RDWR)
    try:
        return bakeoff.finish(process)
    finally:
        os.close(gate)


@pytest.fixture
def gate(bakeoff):
    os.mkfifo(bakeoff.folder / "gate")
    return f"marker={bakeoff.folder}/gate"


@pytest.mark.parametrize("replace", [shutil.copyfile, shutil.copy2, os.replace])
def test_a_model_that_is_replaced_while_it_is_converted_is_not_cached(bakeoff, double, gate, replace):
    other = save(bakeoff.folder / "other.onnx", "(float[N, 4] x) => (float[N, 4] y) { y = Mul(x, x) }")
    os.utime(other, ns=(double.stat().st_atime_ns, double.stat().st_mtime_ns))
    process = bakeoff.start_run(double, backends=[f"hosted:{gate}"])

    outcome = changing(bakeoff, process, "first route", lambda: replace(other, double))

    outcome.refused("double.onnx changed during the run")
    assert not list(bakeoff.cache.glob("artifacts/*"))


@pytest.mark.parametrize("name", ["w.bin", "samples/1.npy", "labels.txt"])
def test_no_verdict_rests_on_weights_samples_or_labels_that_changed(bakeoff, gate, name):
    model = graph("(float[N, 4] x) => (float[N, 4] y) { y = Mul(x, w) }", w=np.full(4, 2, np.float32))
    onnx.save(
        model, bakeoff.folder / "m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0
    )
    (bakeoff.folder / "samples").mkdir()
    for number, row in enumerate(np.eye(4, dtype=np.float32)):
        np.save(bakeoff.folder / f"samples/{number}.npy", row)
    (bakeoff.folder / "labels.txt").write_text("0\n1\n2\n3\n")
    file = bakeoff.folder / name
    process = bakeoff.start_run(
        "m.onnx", "--data=samples", "--labels=labels.txt", backends=[f"scripted:{gate}"]
    )

    outcome = changing(bakeoff, process, "racing", lambda: file.write_bytes(file.read_bytes()[:-2] + b"0\n"))

    outcome.refused(f"{name} changed during the run")
    assert outcome.record is None


def test_a_model_that_is_replaced_during_a_tuning_is_not_shipped(bakeoff, double):
    np.save(bakeoff.folder / "x.npy", normal(8, 4))
    other = save(bakeoff.folder / "other.onnx", "(float[N, 4] x) => (float[N, 4] y) { y = Sum(x, x) }")
    bakeoff.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)
    flags = ["--backend=scripted:sleep_ms=20,shortcut=no,placebo=0", "--threads=1", "--effort=quick"]
    process = bakeoff.start("tune", double, *flags, "--out=made")
    assert any("confirming" in line for line in process.stderr)

    os.replace(other, double)

    outcome = bakeoff.finish(process)
    assert outcome.code in (1, 2) and "changed during the run" in outcome.stderr
    assert not (bakeoff.folder / "made").exists()
