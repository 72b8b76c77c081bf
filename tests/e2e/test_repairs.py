"""The passes that fit a model for int8, and the search that chooses among them."""

import json
import sys

import numpy as np
import onnx
import onnxruntime
import openvino
import pytest
from driving import ROOT, SETTLED_ONNX_RUNTIME
from graphs import normal, save
from lowering import by_name, lopsided

from bakeoff.backend import InputSpec, Step, import_file
from bakeoff.sources.operators import ROUNDED

BACKEND = ROOT / "backends/onnxruntime"
WITHOUT_VNNI = {
    "seven-bit-steps": "64",
    "instruction-sets": "sse4_2 avx2",
    "device": "cpu",
    "quantised": "no",
}


@pytest.fixture
def apply(tmp_path, monkeypatch):
    """Runs one pass by itself, and returns the file that it makes."""
    monkeypatch.syspath_prepend(BACKEND)

    def run(name, source, samples):
        folder = tmp_path / name
        folder.mkdir()
        samples.tofile(tmp_path / "0.bin")
        inputs = [InputSpec("x", "float32", (8, *samples.shape[1:]))]
        step = Step(
            source, folder, WITHOUT_VNNI | {"backend": "onnxruntime", "quantize": "static"}, inputs, tmp_path
        )
        return folder / import_file(BACKEND / f"{name}.py", f"pass_{name}").convert(step).file

    yield run
    for name in ("sessions", "float_graph", "quantize"):
        sys.modules.pop(name, None)


def answers(file, samples):
    return onnxruntime.InferenceSession(str(file)).run(None, {"x": samples})[0]


def error(file, original, samples):
    expected = answers(original, samples)
    return np.linalg.norm(answers(file, samples) - expected) / np.linalg.norm(expected)


def stored(file, name):
    return next(
        onnx.numpy_helper.to_array(each) for each in onnx.load(file).graph.initializer if each.name == name
    )


def alike(count, *shape, seed):
    """Neighbouring values along every axis are nearly equal, as they are in photos."""
    values = normal(count, *shape, seed=seed)
    for axis in range(1, values.ndim):
        values = values.cumsum(axis)
    return values + 5


LAYERS = {
    "padded": ((6, 9, 9), (8, 6, 3, 3), 0, "Conv<pads = [2, 0, 1, 1], strides = [2, 1]>(x, w, b)"),
    "grouped and dilated": ((8, 9, 9), (8, 4, 3, 2), 0, "Conv<group = 2, dilations = [2, 3]>(x, w, b)"),
    "auto_pad without a bias": (
        (6, 8, 8),
        (8, 6, 3, 3),
        0,
        'Conv<auto_pad = "SAME_LOWER", strides = [2, 2]>(x, w)',
    ),
    "one axis": ((12, 20), (8, 12, 5), 0, "Conv(x, w, b)"),
    "gemm": ((48,), (48, 8), 1, "Gemm(x, w, b)"),
    "transposed and scaled gemm": ((48,), (8, 48), 0, "Gemm<transB = 1, alpha = 3.0>(x, w, b)"),
    "matmul": ((5, 48), (48, 8), 1, "MatMul(x, w)"),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_rounding_keeps_to_the_quantisers_grid_and_beats_the_nearest_step(apply, tmp_path, layer):
    shape, weights_shape, axis, node = LAYERS[layer]
    text = f"(float[N, {', '.join(map(str, shape))}] x) => (float[] y) {{ y = {node} }}"
    weights, bias = normal(*weights_shape, seed=1), normal(8, seed=2)
    step = np.abs(weights).max(tuple(k for k in range(weights.ndim) if k != axis), keepdims=True) / 64
    original = save(tmp_path / "m.onnx", text, w=weights, b=bias)
    nearest = save(tmp_path / "nearest.onnx", text, w=np.rint(weights / step) * step, b=bias)

    rounded = apply("round", original, alike(256, *shape, seed=3))

    in_steps, unseen = stored(rounded, "w") / step, alike(64, *shape, seed=4)
    np.testing.assert_allclose(in_steps, np.rint(in_steps), atol=1e-3)
    assert np.abs(in_steps).max() == pytest.approx(64)
    assert error(rounded, original, unseen) < 0.6 * error(nearest, original, unseen)


RESIDUAL = """(float[N, 4, 6, 6] x) => (float[N, 4, 6, 6] y) {
    a = Conv(x, w1, shared)
    b = Relu(a)
    c = Conv<group = 4, pads = [1, 1, 1, 1]>(b, w2, shared)
    d = Add(b, c)
    e = Conv(d, w3, shared)
    f = Sigmoid(e)
    y = Conv(f, w4)
}"""
NORMALISED = """(float[N, 3, 16] x) => (float[N, 3, 16] y) {
    a = LayerNormalization(x, gain, shift)
    b = MatMul(a, w1)
    c = Mul(b, gain)
    d = MatMul(c, w2)
    y = Add(d, c)
}"""


def test_equalising_changes_no_answer_across_a_residual_stream_and_shared_biases(apply, tmp_path):
    first = normal(4, 4, 1, 1, seed=1) * np.float32([100, 1, 1, 0.1]).reshape(4, 1, 1, 1)
    others = {
        "w2": normal(4, 1, 3, 3, seed=2),
        "w3": normal(4, 4, 1, 1, seed=3) / 100,
        "w4": normal(4, 4, 1, 1),
    }
    original = save(tmp_path / "m.onnx", RESIDUAL, w1=first, shared=normal(4, seed=4), **others)
    samples = normal(32, 4, 6, 6, seed=5)

    equalised = apply("equalise", original, samples)

    assert error(equalised, original, samples) < 1e-5
    before, after = (np.abs(each).max((1, 2, 3)) for each in (first, stored(equalised, "w1")))
    assert after.max() / after.min() < before.max() / before.min() / 4
    np.testing.assert_array_equal(stored(equalised, "w4"), others["w4"])


def test_smoothing_folds_into_a_normalisation_and_multiplies_where_it_cannot(apply, tmp_path):
    gain = np.float32([50] + [1] * 15)
    weights = {"w1": normal(16, 16, seed=1), "w2": normal(16, 16, seed=2), "shift": normal(16, seed=3)}
    original = save(tmp_path / "m.onnx", NORMALISED, gain=gain, **weights)
    samples = normal(32, 3, 16, seed=4)

    equalised = apply("equalise", original, samples)

    assert error(equalised, original, samples) < 1e-5
    nodes = onnx.load(equalised).graph.node
    assert [node.op_type for node in nodes] == ["LayerNormalization", "MatMul", "Mul", "Mul", "MatMul", "Add"]
    folded = stored(equalised, nodes[0].input[1])
    assert folded[0] / np.median(folded) < 15


@pytest.mark.parametrize("name", ["equalise", "round"])
def test_a_layer_whose_input_is_sometimes_empty_is_fitted_on_the_other_calls(apply, tmp_path, name):
    text = """(float[N, 8] x) => (float[M, 8] y) {
        first = Gather<axis = 1>(x, zero)
        is_kept = Greater(first, limit)
        kept = Compress<axis = 0>(x, is_kept)
        y = MatMul(kept, w)
    }"""
    original = save(tmp_path / "m.onnx", text, w=normal(8, 8), zero=np.int64(0), limit=np.float32(0))
    samples = normal(64, 8, seed=1) * np.float32([1] * 7 + [50])
    samples[:8, 0] = -1

    assert error(apply(name, original, samples), original, samples) < 0.02


def test_ranges_clip_a_long_tail_and_never_the_answer(apply, tmp_path):
    text = """(float[N, 2048] x) => (float[N, 4] y) {
        a = Sigmoid(x)
        b = Mul(x, a)
        c = MatMul(b, w)
        y = Neg(c)
    }"""
    samples = np.random.default_rng(0).laplace(0, 6, (128, 2048)).astype(np.float32)
    original = save(tmp_path / "m.onnx", text, w=normal(2048, 4))

    cache = apply("ranges", original, samples).with_name("least-error-ranges.json")

    ranges = onnxruntime.quantization.calibrate.load_tensors_data(cache)
    low, high = ranges["x"].range_value
    assert -8 <= low < -7 and 0.5 * samples.max() < high < 0.95 * samples.max()
    expected = -answers(original, samples)
    assert ranges["c"].range_value == pytest.approx((expected.min(), expected.max()), rel=1e-4)


def test_the_passes_mend_int8_on_each_quantiser(bakeoff):
    backends = ["onnxruntime", "onnxruntime:passes=equalise+round+ranges", "openvino:passes=equalise+round"]
    backends.append("openvino:passes=ranges")
    flags = ["--precision=int8", "--data=x.npy", "--task=other", "--batch=8"]

    outcome = bakeoff.run(lopsided(bakeoff.folder), *flags, backends=backends)

    assert outcome.column("status") == ["mismatch", "ok", "ok", "unsupported"], outcome.stdout
    assert outcome.column("computed")[:3] == ["2 of 2 convolutions in int8"] * 3


def test_repairs_leave_the_fp32_row_beside_int8_alone_and_ranges_come_last(bakeoff):
    flags = [lopsided(bakeoff.folder), "--precision=fp32,int8", "--data=x.npy", "--task=other", "--batch=8"]

    outcome = bakeoff.run(*flags, backends=["onnxruntime:passes=equalise+round+ranges"]).agreed()

    assert ["passes" in row["options"] for row in outcome.rows] == [False, True]
    bakeoff.run(*flags, backends=["onnxruntime:passes=ranges+round"]).refused("must come last")


def test_openvino_clips_no_calibration_sample_with_minmax(bakeoff):
    text = "(float[N, 64] x) => (float[N, 64] y) { y = MatMul(x, w) }"
    model = save(bakeoff.folder / "m.onnx", text, w=normal(64, 64))
    np.save(bakeoff.folder / "x.npy", normal(400, 64, seed=1) * np.float32([[1], [1], [1], [4]] * 100))
    backends = ["openvino", "openvino:quantize=minmax"]

    outcome = bakeoff.run(model, "--precision=int8", "--data=x.npy", "--task=other", backends=backends)

    assert outcome.column("status") == ["mismatch", "ok"], outcome.stdout


def test_openvino_can_tell_that_the_biases_were_corrected_by_rounding(apply, tmp_path):
    text = "(float[N, 8] x) => (float[N, 8] y) { y = MatMul(x, w) }"
    original = save(tmp_path / "m.onnx", text, w=normal(8, 8))

    files = original, apply("round", original, normal(32, 8))

    marks = [openvino.Core().read_model(file).has_rt_info(["framework", ROUNDED]) for file in files]
    assert marks == [False, True]


@pytest.mark.parametrize("backend", ["onnxruntime", "openvino"])
def test_a_layer_between_two_quantised_ones_really_stays_in_float(bakeoff, backend):
    text = """(float[N, 8, 6, 6] x) => (float[N, 8, 6, 6] y) {
        [one] a = Conv(x, w1, b1)
        b = Relu(a)
        [two] c = Conv(b, w2, b2)
        [three] y = Conv(c, w3, b3)
    }"""
    weights = {f"w{number}": normal(8, 8, 1, 1, seed=number) / 3 for number in (1, 2, 3)}
    weights |= {f"b{number}": normal(8, seed=number) for number in (1, 2, 3)}
    np.save(bakeoff.folder / "x.npy", normal(64, 8, 6, 6))
    model = save(bakeoff.folder / "m.onnx", text, **weights)

    outcome = bakeoff.run(model, "--precision=int8", "--data=x.npy", backends=[f"{backend}:keep-float=two"])

    assert outcome.column("computed") == ["2 of 3 convolutions in int8"], outcome.stdout


def test_weights_alone_can_be_lowered(bakeoff):
    text = "(float[N, 256] x) => (float[N, 256] y) { a = Gemm<transB = 1>(x, w1, bias)\n y = MatMul(a, w2) }"
    weights = {"w1": normal(256, 256, seed=1) / 16, "w2": normal(256, 256, seed=2) / 16, "bias": normal(256)}
    np.save(bakeoff.folder / "x.npy", normal(64, 256))
    model = save(bakeoff.folder / "m.onnx", text, **weights)
    backends = ["onnxruntime:quantize=weights", "openvino:quantize=weights"]

    outcome = bakeoff.run(model, "--precision=int8", "--data=x.npy", "--task=other", backends=backends)

    assert outcome.column("status") == ["ok", "ok"], outcome.stdout
    for row in outcome.rows:
        assert row["agreement"]["verdict"] == "pass"
        assert row["setup"]["artifact_bytes"] < 0.35 * model.stat().st_size


def test_explain_repairs_by_passes_before_it_leaves_a_layer_in_float(bakeoff):
    flags = ["--precision=int8", "--data=x.npy", "--task=other", "--backend=onnxruntime", "--effort=quick"]

    outcome = bakeoff("explain", lopsided(bakeoff.folder), *flags, f"--json={bakeoff.record}")

    way = by_name(outcome)["onnxruntime int8"]["explanation"]["way_out"]
    assert (way["passes"], way["kept"]) == ("equalise+round+ranges", []), outcome.stdout
    assert by_name(outcome)[way["row"]]["agreement"]["verdict"] == "pass"


def test_explain_does_not_search_on_the_calls_that_would_judge_it(bakeoff):
    text = "(float[N, 8] x) => (float[N, 8] y) { a = MatMul(x, large)\n b = Relu(a)\n y = MatMul(b, small) }"
    model = save(bakeoff.folder / "m.onnx", text, large=normal(8, 8) * 1e6, small=normal(8, 8, seed=1) / 1e6)

    outcome = bakeoff("explain", model, "--precision=fp16", "--backend=onnxruntime", "--effort=quick")

    assert "the search needs --data with 16 samples" in outcome.said


def test_tune_ships_the_repair_and_then_another_finalist_without_searching(bakeoff):
    model = lopsided(bakeoff.folder, channels=1024)
    flags = [
        model,
        f"{SETTLED_ONNX_RUNTIME},quantize=static",
        "--precision=int8",
        "--data=x.npy",
        "--task=other",
    ]
    flags += ["--host=native", "--threads=1", "--effort=quick", "--out=bundle"]

    def shipped():
        record = json.loads((bakeoff.folder / "bundle/record.json").read_bytes())
        return record["results"][record["tuning"]["winner"]]

    early = bakeoff("tune", *flags, "--pick=1")
    assert early.code == 2 and "tune without it first" in early.stderr

    # A limit that fp32 breaks makes the choice independent of which precision is faster here.
    outcome = bakeoff("tune", *flags, "--max-file-size=120kB", "--html=report.html")
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert (shipped()["precision"], shipped()["options"]["passes"]) == ("int8", "equalise+round+ranges")
    assert "the frontier" in (bakeoff.folder / "report.html").read_text()
    unseen = normal(8, 4, 8, 8, seed=9)[:1]
    assert error(bakeoff.folder / "bundle/model/model.onnx", model, unseen) < 0.1

    picked = bakeoff("tune", *flags, "--pick=1")
    assert picked.code == 0, picked.stdout + picked.stderr
    assert shipped()["precision"] == "fp32" and "best so far" not in picked.stderr
    assert bakeoff("verify", "bundle").code == 0
    assert bakeoff("tune", *flags, "--pick=9").code == 2
    assert "the same samples" in bakeoff("tune", *flags, "--pick=1", "--seed=7").stderr
