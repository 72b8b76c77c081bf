"""A batch on another axis, and dimensions whose names are sums."""

import shlex

import numpy as np
import pytest
from graphs import normal, save

pytestmark = pytest.mark.quick

ORT = ["onnxruntime"]
# A sample's scores are its last time step plus its state.
TIME_MAJOR = """(float[seq, batch_size, 4] x, float[1, batch_size, 4] h) => (float[batch_size, 4] y) {
    last = Gather(x, end) state = Squeeze(h, zero) sum = Add(last, state) y = MatMul(sum, w) }"""
DECODER = """(int64[batch_size, sequence_length] input_ids, float[batch_size, "NAME"] attention_mask,
    float[batch_size, past_sequence_length] past) => (float[batch_size, total] y) {
    new = Cast<to = 1>(input_ids) all = Concat<axis = 1>(past, new) y = Mul(all, attention_mask) }"""


@pytest.fixture
def time_major(tmp_path):
    return save(tmp_path / "m.onnx", TIME_MAJOR, end=-1, zero=[0], w=np.eye(4, dtype=np.float32))


def offered_flags(outcome):
    assert outcome.code == 2
    return shlex.split(outcome.stderr.partition("such as: ")[2])


def test_the_batch_is_the_axis_that_is_named_for_it(bakeoff, time_major):
    assert offered_flags(bakeoff.run(time_major)) == ["--dim", "seq=128"]
    for flags in (["--dim=batch_size=8"], ["--batch=8"]):
        (row,) = bakeoff.run(time_major, "--dim=seq=50", *flags, backends=ORT).agreed().rows
        assert (row["batch"], row["shapes"]) == (8, {"x": [50, 8, 4], "h": [1, 8, 4]})
        assert row["latency"]["per_sample_s"] == pytest.approx(row["latency"]["median_s"] / 8)
    bakeoff.run(time_major, "--dim=seq=5", "--batch=8", "--dim=batch_size=1").refused("one size")


@pytest.mark.parametrize("layout", ["as the model", "samples first", "a call each"])
def test_data_may_have_its_batch_where_the_model_has_it_or_first(bakeoff, time_major, tmp_path, layout):
    x, h = normal(7, 40, 4), normal(1, 40, 4, seed=1)
    np.save(tmp_path / "y.npy", (x[-1] + h[0]).argmax(1))
    if layout != "as the model":
        x, h = x.transpose(1, 0, 2), h.transpose(1, 0, 2)
    if layout == "a call each":
        x, h = x[:, :, None], h[:, :, None]
    np.savez(tmp_path / "x.npz", x=x, h=h)

    outcome = bakeoff.run(time_major, "--data=x.npz", "--labels=y.npy", "--batch=3", backends=ORT).agreed()
    (row,) = outcome.rows
    assert (row["shapes"]["x"], row["accuracy"]["samples"], row["accuracy"]["top1"]) == ([7, 3, 4], 40, 1)
    assert "read as 40 samples of 7x4" in outcome.said


def test_int8_is_calibrated_on_whole_samples_whatever_axis_holds_them(bakeoff, time_major, tmp_path):
    x = normal(7, 200, 4) / 100
    x[-1] *= 100  # Only the last step counts, so a calibration that mixes up steps clips it.
    np.savez(tmp_path / "x.npz", x=x, h=np.zeros((1, 200, 4), np.float32))
    flags = ["--data=x.npz", "--precision=int8", "--task=other", "--batch=2,5"]
    bakeoff.run(time_major, *flags, backends=["onnxruntime:quantize=static"]).agreed()


@pytest.mark.parametrize(
    "name", ["past_sequence_length + 1", "past_sequence_length+sequence_length", "total_sequence_length"]
)
def test_the_flags_that_are_offered_for_a_decoder_run(bakeoff, tmp_path, name):
    model = save(tmp_path / "m.onnx", DECODER.replace("NAME", name))
    (row,) = bakeoff.run(model, *offered_flags(bakeoff.run(model)), backends=ORT).agreed().rows
    assert row["shapes"] == {"input_ids": [1, 1], "attention_mask": [1, 129], "past": [1, 128]}

    sizes = ["--dim=sequence_length=16", "--dim=past_sequence_length=0,4"]
    rows = bakeoff.run(model, *sizes, backends=ORT).agreed().rows
    assert [row["shapes"]["attention_mask"] for row in rows] == [[1, 16], [1, 20]]
    bakeoff.run(model, *sizes, f"--dim={name}=128").refused("works out to 16")


def test_an_axis_0_that_is_not_the_batch_takes_a_size_of_its_own(bakeoff, tmp_path):
    text = "(float[boxes, 4] b, float[batch, 4] x) => (float[n, 4] y) { y = Concat<axis = 0>(x, b) }"
    outcome = bakeoff.run(save(tmp_path / "m.onnx", text), "--dim=boxes=50", "--batch=2", backends=ORT)
    assert outcome.agreed().column("shapes") == [{"b": [50, 4], "x": [2, 4]}]
