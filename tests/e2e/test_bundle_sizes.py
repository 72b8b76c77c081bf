"""The sizes that a bundle takes, and `bakeoff run --out`."""

import json

import numpy as np
import pytest
from driving import SETTLED_ONNX_RUNTIME
from graphs import normal, save
from shipping import evaluate, ship

FROZEN_LENGTH = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words = torch.nn.Embedding(9, 4)

    def forward(self, ids):
        return self.words(ids).sum(1) / int(ids.shape[1])

def build():
    return Model(), (torch.ones(1, 6, dtype=torch.int64),)
"""


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino:route=prepare"])
def test_open_dimensions_stay_open(bakeoff, tmp_path, backend):
    weights = normal(4, 2)
    model = save(
        tmp_path / "m.onnx", "(float[N, seq, 4] x) => (float[N, seq, 2] y) { y = MatMul(x, w) }", w=weights
    )
    ship(bakeoff, model, "--dim=seq=6", backend=backend)

    (answer,) = evaluate(tmp_path / "made", "Model()([np.ones((3, 50, 4), 'f')])")

    assert np.array(answer) == pytest.approx(np.ones((3, 50, 4)) @ weights, abs=1e-5)
    assert "[batch, seq, 4]" in evaluate(tmp_path / "made", "Model()([np.ones((3, 50, 5), 'f')])")


@pytest.mark.parametrize(
    ("nodes", "backend"),
    [("y = Reshape(x, one_row)", "onnxruntime"), ("y = Softmax<axis = 0>(x)", "onnxruntime:route=pin")],
    ids=["baked in", "samples that depend on each other"],
)
def test_a_batch_that_would_be_answered_wrongly_is_refused(bakeoff, tmp_path, nodes, backend):
    model = save(
        tmp_path / "m.onnx",
        f"(float[N, 4] x) => (float[N, 4] y) {{ {nodes} }}",
        one_row=[1 if "Reshape" in nodes else 2, -1],
    )
    ship(bakeoff, model, f"--batch={1 if 'Reshape' in nodes else 2}", backend=backend)

    assert "was given as float32 [5, 4]" in evaluate(tmp_path / "made", "Model()([np.ones((5, 4), 'f')])")


def test_a_tuning_does_not_trade_open_sizes_for_speed_and_a_named_route_says_that_it_does(bakeoff, tmp_path):
    model = save(tmp_path / "m.onnx", "(float[1, seq] x) => (float[1, seq] y) { y = Neg(x) }")
    flags = [model, "--dim=seq=6", "--threads=1", "--effort=quick", "--out=made"]

    assert bakeoff("tune", *flags, SETTLED_ONNX_RUNTIME, "--host=native").code == 0
    trials = [
        trial["name"]
        for trial in json.loads((tmp_path / "made/record.json").read_bytes())["tuning"]["trials"]
    ]
    assert any("route=prepare" in name for name in trials) and not any("route=pin" in name for name in trials)
    assert (
        "only the sizes that it was tuned for"
        in ship(bakeoff, model, "--dim=seq=6", backend="onnxruntime:route=pin").said
    )


@pytest.mark.extended
def test_a_row_that_is_right_only_at_the_tuned_length_is_not_shipped(bakeoff, tmp_path):
    (tmp_path / "model.py").write_text(FROZEN_LENGTH)

    outcome = bakeoff.run("model.py", "--threads=1", "--out=made", backends=["torchscript:method=trace"])

    (row,) = outcome.rows
    assert (outcome.code, row["status"], row["stage"]) == (1, "mismatch", "sizes"), outcome.stdout
    assert "at 1x3 its outputs are off by" in row["reason"] and not (tmp_path / "made").exists()


def test_run_ships_the_row_that_it_recommends_unless_a_gate_fails(bakeoff, double, tmp_path):
    backends = ["scripted:sleep_ms=8", "scripted:sleep_ms=1", "scripted:fault=wrong"]
    flags = [double, "--threads=1", "--host=native"]

    outcome = bakeoff.run(*flags, "--out=made", backends=backends)

    assert outcome.code == 1 and "outputs = model([x])" in outcome.stdout, outcome.stdout + outcome.stderr
    assert json.loads((tmp_path / "made/settings.json").read_bytes())["options"]["sleep_ms"] == "1"
    assert bakeoff("verify", "made").code == 0
    outcome = bakeoff.run(*flags, "--out=other", "--max-slowdown=5%", backends=backends[1::-1])
    assert "the gate did not pass" in outcome.stderr and not (tmp_path / "other").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["double.onnx"], "takes one source"),
        (["--backend=pytorch"], "cannot be tuned or shipped"),
        (["--on=local"], "ships what ran on this machine"),
        (["--pipeline=pillow"], "bakeoff's own pipeline"),
    ],
)
def test_a_run_that_cannot_end_in_a_bundle_is_refused(bakeoff, double, flags, words):
    bakeoff.run(double, *flags, "--out=made").refused(words)


def test_an_array_gets_a_predictor_only_where_its_answer_is_sure(bakeoff, tmp_path):
    mean = """(float[N, T] x, float[N, 1] length) => (float[N, 1] logits) {
        sum = ReduceSum(x, axis) logits = Div(sum, length) }"""
    model = [save(tmp_path / "m.onnx", mean, axis=[1]), "--task=classifier"]
    np.save(tmp_path / "x.npy", normal(1, 10))
    (tmp_path / "preprocessor_config.json").write_text('{"image_mean": [1, 2, 3, 4], "size": "odd"}')

    assert (
        '"length" may have to follow the size of "T"'
        in ship(bakeoff, *model, "--dim=T=10", "--input=length=10").said
    )
    ship(bakeoff, *model, "--input=x=x.npy", "--input=length=4")
    assert evaluate(tmp_path / "made", "Predictor()(np.ones(8, 'f'))")["score"] == pytest.approx(
        1 / (1 + np.exp(-2))
    )
    (tmp_path / "names.txt").write_text("a\nb\nc\n")
    bakeoff.run(*model, "--dim=T=10", "--input=length=4", "--class-names=names.txt", "--out=made").refused(
        "has 3 lines"
    )

    model = save(
        tmp_path / "m.onnx",
        "(float[16] x) => (float[1, 16] logits) { logits = Unsqueeze(x, axis) }",
        axis=[0],
    )
    assert "no batch of numbers" in ship(bakeoff, model).said
