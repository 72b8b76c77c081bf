"""Generated inputs are legal, and what cannot be made up is asked for."""

import shlex

import numpy as np
import onnx
import pytest
from graphs import graph, normal, save

EMBEDDING = """(int32[N, seq] ids, int64[N, seq] attention_mask) => (float[N, 4] y) {
    wide = Cast<to = 7>(ids)
    same = Reshape(wide, keep)
    rows = Gather(table, same)
    mask = Cast<to = 1>(attention_mask)
    column = Unsqueeze(mask, last)
    kept = Mul(rows, column)
    total = ReduceSum<keepdims = 0>(kept, middle)
    count = ReduceSum(mask, middle)
    y = Div(total, count)
}"""


@pytest.fixture
def embedding(tmp_path):
    return save(tmp_path / "m.onnx", EMBEDDING, table=normal(50, 4), keep=[0, -1], last=[2], middle=[1])


def suggested_flags(outcome):
    return shlex.split(outcome.stderr.partition("such as: ")[2])


def test_token_ids_stay_within_their_table_and_masks_are_never_empty(bakeoff, embedding):
    outcome = bakeoff.run(embedding, "--dim=seq=1,16").agreed()

    assert "whole numbers from 0 to 49" in outcome.stdout
    assert [row["shapes"]["ids"] for row in outcome.rows] == [[1, 1], [1, 1], [1, 16], [1, 16]]


def test_an_id_beyond_the_table_is_blamed_on_the_input(bakeoff, embedding, tmp_path):
    np.savez(tmp_path / "ids.npz", ids=[[1, 2], [3, 50]])

    bakeoff.run(embedding, "--data=ids.npz").refused('"ids" is given 50', "0 to 49")
    bakeoff.run(embedding, "--input=ids=1,77").refused('"ids" is given 77')


def test_every_element_type_and_rank_zero_is_generated(bakeoff, tmp_path):
    text = """(bool[2, 3] keep, uint8[2, 3] pixels, float16[2, 3] half, bfloat16[2, 3] brain, float gain)
        => (float[2, 3] y, float same, bool[2, 3] dropped) {
        a = Cast<to = 1>(pixels)
        b = Cast<to = 1>(half)
        c = Cast<to = 1>(brain)
        sum = Sum(a, b, c)
        y = Where(keep, sum, gain)
        same = Neg(gain)
        dropped = Not(keep)
    }"""
    assert bakeoff.run(save(tmp_path / "m.onnx", text)).agreed().rows[0]["shapes"]["gain"] == []


def test_strings_are_drawn_from_what_the_model_looks_for(bakeoff, tmp_path):
    text = """(string[N] town) => (float[N, 2] y, string[N] same) {
        y = ai.onnx.ml.OneHotEncoder<cats_strings = ["Oslo", "Köln"], zeros = 0>(town)
        same = Identity(town)
    }"""
    model = save(tmp_path / "m.onnx", text)
    outcome = bakeoff.run(model, "--batch=3")

    assert (outcome.code, outcome.column("status")) == (0, ["ok", "unsupported"])
    assert '"Oslo", "Köln"' in outcome.stdout
    assert (
        bakeoff.run(model, "--input=town=Köln,Oslo", backends=["onnxruntime"]).agreed().rows[0]["batch"] == 2
    )


def test_values_that_are_a_shape_are_asked_for(bakeoff, tmp_path):
    text = "(float[1] x, int64[2] size) => (float[?, ?] y) { y = Expand(x, size) }"
    model = save(tmp_path / "m.onnx", text)

    bakeoff.run(model).refused('"size" decides a shape', "--input size=N,N")
    bakeoff.run(model, "--input=size=3,4").agreed()


def test_a_loop_count_is_asked_for(bakeoff, tmp_path):
    text = """(float[4] x, int64 turns) => (float[4] y) {
        y = Loop<body = twice(int64 i, bool go, float[4] a) => (bool on, float[4] b) {
            on = Identity(go)
            b = Add(a, a)
        }>(turns, yes, x)
    }"""
    model = save(tmp_path / "m.onnx", text, yes=True)

    bakeoff.run(model).refused('"turns" decides a loop count')
    bakeoff.run(model, "--input=turns=3").agreed()


def test_one_message_gives_every_flag_that_is_needed_ready_to_type(bakeoff, tmp_path):
    text = """(float[?, ?] wave, float[2, ?, 4] state, int64 rate) => (float[?, ?] y, float[2, ?, 4] next) {
        wide = Equal(rate, usual)
        y = If<then_branch = a() => (float[?, ?] p) { p = Neg(wave) },
               else_branch = b() => (float[?, ?] q) { q = Abs(wave) }>(wide)
        next = Tanh(state)
    }"""
    model = save(tmp_path / "m.onnx", text, usual=np.int64(16000))
    refused = bakeoff.run(model)

    refused.refused("--shape wave=", "--shape state=2x1x4", "--input rate=16000")
    bakeoff.run(model, *suggested_flags(refused)).agreed()


def test_inputs_mix_freely_whatever_they_are_called(bakeoff, tmp_path):
    names = {"a": "../in:0/a=b,c", "b": 'it\'s "b" 入力', "c": "c" * 300, "y": "out/../y:0"}
    model = graph("(float[1, ?] a, float[1, 4] b, float[1, ?] c) => (float[1, 4] y) { y = Sum(a, b, c) }")
    for value in [*model.graph.input, *model.graph.output]:
        value.name = names[value.name]
    model.graph.node[0].CopyFrom(onnx.helper.make_node("Sum", list(names.values())[:3], [names["y"]]))
    onnx.save(model, tmp_path / "m.onnx")
    np.save(tmp_path / "a.npy", normal(1, 4))

    outcome = bakeoff.run(
        "m.onnx", f"--input={names['a']}=a.npy", f"--input={names['b']}=2", f"--shape={names['c']}=1x4"
    )
    assert set(outcome.agreed().rows[0]["shapes"]) == {names["a"], names["b"], names["c"]}
    assert outcome.rows[0]["agreement"]["outputs"][0]["name"] == names["y"]
    assert all(name in bakeoff("inspect", "m.onnx").stdout for name in names.values())


def test_inspect_describes_the_model_and_how_it_would_be_fed(bakeoff, embedding):
    shown = bakeoff("inspect", embedding)

    assert shown.code == 0
    for words in [
        "ai.onnx 17",
        "204 (832 B)",
        "9: Cast 2, ReduceSum 2",
        "N, seq",
        "[N, seq]",
        "from 0 to 49",
        "a mask",
        "--dim seq=128",
    ]:
        assert words in shown.stdout


def test_inspect_describes_a_pytorch_model(bakeoff, tmp_path):
    (tmp_path / "m.py").write_text(
        "import torch\ndef build():\n    return torch.nn.Embedding(70, 3), (torch.ones(1, 5).long(),)\n"
    )
    shown = bakeoff("inspect", "m.py").stdout

    for words in ["210 (840 B)", "Embedding 1", "[batch, seq]", "from 0 to 69", "needs no flags"]:
        assert words in shown
