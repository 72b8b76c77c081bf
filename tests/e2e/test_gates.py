"""A gate passes only what it has shown: within one run, and for a model that was retrained."""

import numpy as np
import pytest
from graphs import doubler, normal, save

pytestmark = pytest.mark.quick
ORT = ["onnxruntime"]


@pytest.fixture
def versions(tmp_path):
    """Writes a classifier whose weights are off by `noise`, and returns its true top-1."""
    centres, labels = normal(10, 32), np.arange(1000) % 10
    x = centres[labels] + 1.3 * normal(1000, 32, seed=1)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", labels)

    def write(name, noise):
        w = centres.T + noise * normal(32, 10, seed=2)
        save(tmp_path / name, "(float[N, 32] x) => (float[N, 10] y) { y = MatMul(x, w) }", w=w)
        return np.mean((x @ w).argmax(1) == labels)

    return write


def run_versions(bakeoff, *flags):
    return bakeoff.run("old.onnx", "new.onnx", "--data=x.npy", "--threads=1", *flags, backends=ORT)


@pytest.mark.parametrize("flags", [[], ["--max-accuracy-drop=1"]])
def test_a_retrained_model_that_is_better_passes_by_its_accuracy(bakeoff, versions, flags):
    before, after = versions("old.onnx", 0.4), versions("new.onnx", 0)
    outcome = run_versions(bakeoff, "--labels=y.npy", "--max-slowdown=99%", *flags).agreed()

    assert after > before
    assert [row["accuracy"]["top1"] for row in outcome.rows] == [before, after]
    assert "judged by its accuracy" in outcome.said and "passes: the accuracy holds" in outcome.said


@pytest.mark.parametrize("flags", [[], ["--tolerance=0.99"]])
def test_a_fall_in_accuracy_fails_however_wide_the_tolerance(bakeoff, versions, flags):
    versions("old.onnx", 0)
    after = versions("new.onnx", 0.6)
    outcome = run_versions(bakeoff, "--labels=y.npy", "--max-slowdown=99%", *flags)

    assert outcome.code == 1
    assert f"has top-1 {100 * after:.2f}%" in outcome.rows[1]["reason"]


def test_without_labels_other_answers_fail_and_the_gate_asks_for_them(bakeoff, versions):
    versions("old.onnx", 0.4)
    versions("new.onnx", 0)
    outcome = run_versions(bakeoff, "--max-slowdown=99%")

    assert outcome.code == 1 and "give --labels" in outcome.said


def test_the_new_source_must_keep_to_a_limit_though_the_old_one_does(bakeoff, double):
    wide = np.zeros(20_000_000, np.float32)
    new = save(
        bakeoff.folder / "new.onnx",
        """(float[N, 4] x) => (float[N, 4] y) {
            i = Cast<to = 7>(x) z = Gather(wide, i) d = Add(x, x) y = Add(d, z) }""",
        wide=wide,
    )
    same = doubler(bakeoff.folder / "same.onnx")
    np.save(bakeoff.folder / "x.npy", np.abs(normal(8, 4)))

    def run(source, flag):
        return bakeoff.run(double, source, "--data=x.npy", flag, backends=ORT)

    twins = run(same, "--max-memory-growth=50%").agreed()
    limit = twins.rows[0]["peak_bytes"] + wide.nbytes // 2
    assert "where its baseline needs" in run(new, "--max-memory-growth=50%").said
    assert run(new, f"--max-peak-memory={limit}").code == 1


def test_the_last_line_does_not_say_that_it_passes_when_a_named_device_could_not_run(bakeoff, double):
    outcome = bakeoff.run(double, "--max-latency=10s", "--device=cpu,npu", backends=ORT)
    assert outcome.code == 1 and "The gate fails" in outcome.said
