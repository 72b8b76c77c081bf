"""Verdicts on real runtimes. A second source stands in for a runtime that computes something else."""

import numpy as np
from graphs import normal, save, vectors


def race_variants(bakeoff, *texts, **weights):
    sources = [save(bakeoff.folder / f"{index}.onnx", text, **weights) for index, text in enumerate(texts)]
    return bakeoff.run(*sources, backends=["onnxruntime"])


def test_a_zeroed_small_output_fails_beside_a_large_one(bakeoff):
    text = "(float[8] x) => (float[8] large, float[8] small) {{ large = Mul(x, up) small = Mul(x, {}) }}"
    outcome = race_variants(
        bakeoff,
        text.format("down"),
        text.format("zero"),
        up=np.float32(1e4),
        down=np.float32(1e-6),
        zero=np.float32(0),
    )

    assert outcome.column("status") == ["ok", "mismatch"]
    assert 'output "small"' in outcome.rows[1]["reason"]


def test_honest_half_precision_passes_under_its_own_printed_limit(bakeoff, tmp_path):
    text = """(float[1, 64] x) => (float[1, 64] y) {
        h = Cast<to = 10>(x) p = MatMul(h, w) t = Tanh(p) y = Cast<to = 1>(t)
    }"""
    outcome = bakeoff.run(save(tmp_path / "m.onnx", text, w=normal(64, 64).astype(np.float16) / 8)).agreed()
    assert "the limit on relative error is 0.01" in outcome.stdout


def test_scores_flattened_beside_boxes_fail_and_the_channel_is_named(bakeoff):
    text = "(float[1, 40, 5] x) => (float[1, 40, 5] y) {{ y = Mul(x, {}) }}"
    scales = {"both": np.float32([640] * 4 + [0.02]), "boxes": np.float32([640] * 4 + [0])}
    assert (
        "channel 4 of axis 2"
        in race_variants(bakeoff, text.format("both"), text.format("boxes"), **scales).rows[1]["reason"]
    )


def test_a_sigmoid_near_zero_may_differ_by_the_rounding_of_one_and_no_more(bakeoff, tmp_path):
    text = "(float[4, 16] x) => (float[16, 4] y) {{ low = Sub(x, {}) p = Sigmoid(low) y = Transpose(p) }}"
    shifts = {"far": np.float32(12), "farther": np.float32(13)}
    outcome = race_variants(bakeoff, text.format("far"), text.format("farther"), **shifts)

    assert outcome.column("status") == ["ok", "mismatch"]
    assert bakeoff.run("0.onnx").agreed().rows[1]["agreement"]["max_abs"] > 1e-4 * np.exp(-10)


def test_nan_on_one_side_fails_with_the_count(bakeoff):
    text = "(float[8] x) => (float[8] y) {{ zero = Sub(x, x) y = {} }}"
    outcome = race_variants(bakeoff, text.format("Add(x, zero)"), text.format("Div(zero, zero)"))
    assert "NaN or infinity on one side only in 32 of 32 values" in outcome.rows[1]["reason"]


def test_a_reference_of_nan_is_inconclusive(bakeoff):
    assert (
        race_variants(bakeoff, "(float[8] x) => (float[8] y) { zero = Sub(x, x) y = Div(zero, zero) }").code
        == 3
    )


def test_a_random_model_is_inconclusive_and_said_to_be_random(bakeoff, tmp_path):
    outcome = bakeoff.run(
        save(tmp_path / "m.onnx", "(float[8] x) => (float[8] y) { r = RandomUniformLike(x) y = Add(x, r) }")
    )

    assert outcome.code == 3
    assert "differs from itself" in outcome.stdout


def test_a_tie_in_top_k_is_explained_as_a_tie(bakeoff):
    head = "(float[64] x) => (float[3] top, int64[3] where) { coarse = Floor(x)"
    from_the_end = "back = Gather(coarse, reversed) top, i = TopK(back, k) where = Sub(last, i) }"
    weights = {"k": [3], "reversed": np.arange(64)[::-1].copy(), "last": np.int64(63)}
    outcome = race_variants(
        bakeoff, f"{head} top, where = TopK(coarse, k) }}", f"{head} {from_the_end}", **weights
    )

    assert (outcome.code, outcome.rows[1]["agreement"]["verdict"]) == (3, "inconclusive")
    assert "TopK broke a tie" in outcome.stdout


def test_a_quantised_source_is_held_to_a_few_of_its_own_steps(bakeoff):
    text = """(float[64] x) => (float[64] y) {{
        m = Add(x, {}) q = QuantizeLinear(m, step, zero) y = DequantizeLinear(q, step, zero)
    }}"""
    shifts = {"none": np.float32(0), "one": np.float32(0.05), "nine": np.float32(0.45)}
    outcome = race_variants(
        bakeoff, *map(text.format, shifts), step=np.float32(0.05), zero=np.int8(0), **shifts
    )

    assert outcome.column("status") == ["ok", "ok", "mismatch"]


def test_with_expected_outputs_the_verdict_is_pass_or_fail(bakeoff, tmp_path):
    model = save(tmp_path / "m.onnx", "(float[2] x) => (float[2] y) { y = Sqrt(x) }")
    bakeoff.run(
        model, "--data", vectors(tmp_path / "v", [np.float32([-1, -4])], [np.float32([np.nan] * 2)])
    ).agreed()
