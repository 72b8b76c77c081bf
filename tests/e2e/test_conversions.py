"""ONNX and PyTorch sources on the backends that convert or compile them."""

import shutil

import pytest
from driving import venv
from graphs import normal, save


def convolution(folder, size):
    """With padding and pooling that onnx2torch lacks, and two outputs that keep their channels."""
    text = f"""(float[1, 3, {size}, {size}] x) => (float[1, 3, {size}, {size}] y, float[1, 3, 1, 1] most) {{
        y = Conv<auto_pad = "SAME_LOWER">(x, w)
        most = GlobalMaxPool(y)
    }}"""
    return save(folder / "conv.onnx", text, w=normal(3, 3, 2, 2))


def test_the_default_is_quick_and_says_who_was_left_out(bakeoff, double):
    outcome = bakeoff.run(double).agreed()

    assert outcome.column("backend") == ["onnxruntime", "openvino"]
    (note,) = [note for note in outcome.record["notes"] if "--backend all" in note]
    assert "executorch" in note and "mxnet" not in note


def test_all_races_what_is_installed_and_notes_the_rest(bakeoff, double):
    bakeoff.environment["BAKEOFF_PYTHON"] = str(venv(bakeoff.folder / "small", "onnxruntime") / "bin/python")
    outcome = bakeoff.run(double, backends=["all", "onnxruntime:optimize=none"]).agreed()

    assert outcome.column("name") == ["onnxruntime fp32", "onnxruntime:optimize=none fp32"]
    assert "ncnn was left out: not installed; run: pip install" in outcome.stdout


@pytest.mark.empty_cache
def test_an_onnx_source_reaches_pytorch_and_executorch(bakeoff):
    outcome = bakeoff.run(
        convolution(bakeoff.folder, 5), backends=["pytorch", "torchscript", "executorch"]
    ).agreed()

    assert len(list(bakeoff.cache.glob("artifacts/*/program.pt2"))) == 1
    assert outcome.rows[2]["facts"]["delegated"].endswith("operators")


@pytest.mark.extended
def test_layouts_are_undone_even_where_shapes_cannot_tell_them_apart(bakeoff):
    backends = ["litert:layout=untimed", "litert", "ncnn", "iree"]
    outcome = bakeoff.run(convolution(bakeoff.folder, 3), backends=backends).agreed()

    untimed, timed = (" ".join(row["notes"]) for row in outcome.rows[:2])
    assert "transposed, outside the clock" in untimed and "transposed, which is timed" in timed


@pytest.mark.extended
@pytest.mark.empty_cache
def test_a_tflite_file_races_the_onnx_file_that_it_came_from(bakeoff):
    source = convolution(bakeoff.folder, 5)
    bakeoff.run(source, backends=["litert"]).agreed()
    shutil.copy(min(bakeoff.cache.glob("artifacts/*/model.tflite")), bakeoff.folder)

    assert bakeoff.run(source, "model.tflite").agreed().column("backend")[2:] == ["litert"]


@pytest.mark.extended
def test_an_operator_that_pnnx_leaves_unconverted_is_named(bakeoff):
    source = save(bakeoff.folder / "m.onnx", "(float[1, 3, 3] x) => (float[1] y) { y = Det(x) }")
    outcome = bakeoff.run(source, backends=["ncnn"])

    assert (outcome.code, outcome.column("status")) == (1, ["unsupported"])
    assert "Det" in outcome.rows[0]["reason"]


BREAKING = """
import torch

turns = []

@torch.compiler.disable
def next_turn():
    turns.append(None)
    return "ab"[len(turns) % 2]

class Model(torch.nn.Module):
    def forward(self, x):
        y = x.sin()
        turn = next_turn()
        return y * 2 if turn == "a" else y + y

def build():
    return Model(), (torch.ones(1, 8),)
"""


@pytest.mark.extended
@pytest.mark.empty_cache
def test_torch_compile_reports_graph_breaks_and_recompiles(bakeoff):
    (bakeoff.folder / "model.py").write_text(BREAKING)
    (row,) = bakeoff.run("model.py", "--threads=1", backends=["torch-compile"]).agreed().rows

    assert int(row["facts"]["graph_breaks"]) >= 1 and int(row["facts"]["recompiles"]) >= 1
    assert "graph break" in " ".join(row["notes"]) and "recompiled" in " ".join(row["notes"])
    assert row["setup"]["convert_s"] > 0
