"""bakeoff explain, on models with a fault planted in one layer."""

import json
import re

import numpy as np
import pytest
from graphs import normal, save
from lowering import by_name, cnn, fragile, pictures

CNN_FLOPS = 2 * (8 * 8 * 8 * 27 + 8 * 6 * 6 * 72 + 288 * 6)


def explain(bakeoff, *arguments):
    return bakeoff("explain", *arguments, "--effort=quick", "--threads=1", f"--json={bakeoff.record}")


def prose(outcome):
    return " ".join(outcome.stdout.split())


def roles(row):
    return [(each["role"], each["precision"]) for each in row["explanation"]["operators"]]


def test_profiles_share_one_form_and_end_in_sentences(bakeoff):
    outcome = explain(
        bakeoff, cnn(bakeoff.folder), "--precision=int8", "--batch=16", "--data", pictures(bakeoff.folder)
    ).agreed()

    assert outcome.column("precision") == ["fp32", "int8"] * 2
    for row in outcome.rows:
        assert roles(row).count(("convolution", row["precision"])) == 2
        assert any(role == "convert" for role, _ in roles(row)) == (row["precision"] == "int8")
        assert sum(each["seconds"] for each in row["explanation"]["operators"]) > 0
    assert re.search(
        r"openvino \(int8\) (is (at least )?[\d.]+× (slower than|as fast as)|cannot be told from) .*fp32.*: ",
        prose(outcome),
    )

    roofline = outcome.record["roofline"]
    weights = 8 * 27 + 8 * 72 + 288 * 6 + 6
    assert (roofline["flops"], roofline["bytes"]) == (16 * CNN_FLOPS, 4 * (weights + 16 * (192 + 6)))
    assert min(roofline["peaks"][0].values()) > 0 and "of the limit" in prose(outcome)
    assert bakeoff("report", bakeoff.record).stdout == outcome.stdout


def test_a_fault_planted_in_one_layer_is_found(bakeoff):
    spoilt = normal(8, 8, 3, 3, seed=2)
    spoilt[5] *= 1.05
    outcome = explain(bakeoff, cnn(bakeoff.folder), cnn(bakeoff.folder, "bad.onnx", spoilt))

    assert (outcome.code, outcome.column("status")) == (1, ["ok", "ok", "mismatch", "mismatch"])
    for row in outcome.rows[2:]:
        found = row["explanation"]["divergence"]
        assert (found["first"]["tensor"], found["first"]["layer"], found["vanishes"]) == (
            "c",
            "second",
            False,
        )
        assert found["worst"][0]["layer"] == "second"
    assert 'is "c", from Conv "second"' in prose(outcome)


def test_a_fault_that_exposure_cures_is_said_to(bakeoff):
    # The optimiser folds the factor into the weights, which overflow, unless "a" is an output.
    text = """(float[1, 2, 4, 4] x) => (float[1, 2, 4, 4] y) {
        small = Mul(x, tiny)
        a = Conv(small, w)
        b = Mul(a, huge)
        y = Neg(b)
    }"""
    weights = {"tiny": np.float32(1e-30), "w": normal(2, 2, 1, 1) * 1e20, "huge": np.float32(1e20)}
    outcome = explain(bakeoff, save(bakeoff.folder / "m.onnx", text, **weights), "--backend=onnxruntime")

    assert outcome.rows[0]["status"] == "mismatch"
    assert outcome.rows[0]["explanation"]["divergence"]["vanishes"] and "makes the fault vanish" in prose(
        outcome
    )


def test_the_fewest_layers_are_kept_in_float_and_raced_on_unseen_samples(bakeoff):
    # With fewer samples, the interval of the mended row's error reaches past its limit.
    model = fragile(bakeoff.folder, samples=400)
    outcome = explain(
        bakeoff,
        model,
        "--precision=int8",
        "--data=x.npy",
        "--task=other",
        "--backend=onnxruntime",
    )
    _, failed, mended = outcome.rows
    way = failed["explanation"]["way_out"]

    assert (outcome.code, outcome.column("status")) == (1, ["ok", "mismatch", "ok"])
    assert failed["explanation"]["divergence"]["first"]["layer"] == "two"
    assert (way["kept"], way["layers"], way["errors"][0]["layers"]) == (["two"], 3, "two")
    assert (mended["options"], mended["agreement"]["verdict"]) == ({"keep-float": "two"}, "pass")
    judged = mended["agreement"]["outputs"][0]["task"]["samples"]
    assert (way["samples"], judged, outcome.record["workloads"][0]["held_out"]) == (100, 200, 200)
    assert "--precision int8 --backend onnxruntime:keep-float=two" in prose(outcome)


OVERFLOWING = """
import torch

def build():
    torch.manual_seed(0)
    model = torch.nn.Sequential(*(torch.nn.Linear(16, 16) for _ in range(3)))
    model[1].weight.data *= 2e5
    model[2].weight.data /= 2e5
    return model, (torch.randn(4, 16) * 4,)
"""


def test_pytorch_is_profiled_and_its_first_overflow_found(bakeoff):
    (bakeoff.folder / "model.py").write_text(OVERFLOWING)
    outcome = explain(bakeoff, "model.py", "--precision=fp16", "--backend=pytorch")
    exact, half = outcome.rows

    assert roles(exact) == [("product", "fp32")] * 3
    # Only the input is cast in each call, and never a weight.
    assert roles(half) == [("convert", "fp32"), *[("product", "fp16")] * 3]
    first = half["explanation"]["divergence"]["first"]
    assert (half["status"], first["layer"], first["overflows"]) == ("mismatch", "1", True) and first[
        "peak"
    ] > 65504
    assert outcome.record["roofline"]["flops"] == 3 * 2 * 4 * 16 * 16


@pytest.mark.extended
def test_torchscript_and_executorch_are_profiled(bakeoff):
    text = "(float[1, 3, 8, 8] x) => (float[1, 8, 6, 6] y) { a = Conv(x, w) y = Erf(a) }"
    model = save(bakeoff.folder / "m.onnx", text, w=normal(8, 3, 3, 3))
    scripts = ["torchscript", "torchscript:call=tensors", "torchscript:host=native"]
    outcome = explain(bakeoff, model, *(f"--backend={name}" for name in [*scripts, "executorch"])).agreed()
    rows = by_name(outcome)

    profiled = [row for row in outcome.rows if row["backend"] == "torchscript"]
    assert [("convolution", "fp32") in roles(row) for row in profiled] == [True] * len(scripts)
    explanation = rows["executorch fp32"]["explanation"]
    assert [each["op"] for each in explanation["operators"] if each["undelegated"]] == ["erf"], explanation


def test_a_backend_without_a_profiler_says_so(bakeoff, double):
    bakeoff.run(double, backends=["scripted"])
    outcome = explain(bakeoff, double, "--backend=scripted:fault=wrong")

    assert outcome.code == 1
    assert "scripted has no profiler" in prose(outcome) and "inner tensors were not compared" in prose(
        outcome
    )


def test_several_workloads_are_refused(bakeoff, double):
    explain(bakeoff, double, "--batch=1,2").refused("one workload")


def test_a_fault_among_tensors_that_have_no_namesakes_is_not_pinned_on_a_layer(bakeoff):
    def chain(name, prefix, scale):
        tensors = ["x", *(f"{prefix}{place}" for place in range(7)), "y"]
        nodes = (
            f"[fc{at}] {tensors[2 * at + 1]} = MatMul({tensors[2 * at]}, w{at}) "
            f"[act{at}] {tensors[2 * at + 2]} = Tanh({tensors[2 * at + 1]})"
            for at in range(4)
        )
        weights = {f"w{at}": normal(8, 8, seed=at) / 3 * (scale if at == 2 else 1) for at in range(4)}
        return save(
            bakeoff.folder / name, f"(float[1, 8] x) => (float[1, 8] y) {{ {' '.join(nodes)} }}", **weights
        )

    outcome = explain(
        bakeoff, chain("good.onnx", "a", 1), chain("bad.onnx", "b", 1.5), "--backend=onnxruntime"
    )
    assert 'the 8 layers from "fc0" to "act3"' in outcome.said
    assert "off by 0" not in outcome.said


@pytest.mark.parametrize("parent", ["If", "Loop"])
def test_an_operator_inside_a_subgraph_is_counted_once(bakeoff, parent):
    work = "m = MatMul(x, w) t = Tanh(m)"
    node = {
        "If": f"""y = If(c) <then_branch = a () => (float[256, 512] t) {{ {work} }},
            else_branch = b () => (float[256, 512] n) {{ n = Neg(x) }}>""",
        "Loop": f"""y = Loop(two, c, x) <body = a (int64 i, bool go, float[256, 512] x) =>
            (bool on, float[256, 512] t) {{ on = Identity(go) {work} }}>""",
    }[parent]
    model = save(
        bakeoff.folder / "m.onnx",
        f"(float[256, 512] x, bool c) => (float[256, 512] y) {{ {node} }}",
        w=normal(512, 512) / 20,
        two=2,
    )
    ort, openvino = explain(bakeoff, model, "--input=c=1").rows
    seconds = {each["op"]: each["seconds"] for each in ort["explanation"]["operators"]}

    assert seconds[parent] < seconds["MatMul"]
    assert parent != "If" or "int8" not in {precision for _, precision in roles(openvino)}


def test_operators_that_are_too_short_to_measure_are_called_that(bakeoff):
    outcome = explain(bakeoff, cnn(bakeoff.folder), "--backend=openvino")
    for operator in outcome.rows[0]["explanation"]["operators"]:
        operator["seconds"] = 0
    bakeoff.record.write_text(json.dumps(outcome.record))

    said = bakeoff("report", bakeoff.record).said
    assert "too short for the profiler to measure" in said
    assert "0.00 ns" not in said and "outside its operators" not in said


def test_the_operators_that_grew_in_int8_are_named(bakeoff):
    data = pictures(bakeoff.folder)
    outcome = explain(
        bakeoff, cnn(bakeoff.folder), "--precision=int8", "--data", data, "--backend=onnxruntime"
    )
    profiles = [{"Conv": 82, "QuickGelu": 18}, {"QLinearConv": 58, "QLinearSigmoid": 12, "QLinearMul": 30}]
    for row, profile in zip(outcome.rows, profiles, strict=True):
        row["latency"]["median_s"] = 0.1
        row["explanation"]["operators"] = [
            {"name": op, "op": op, "role": "convolution" if "Conv" in op else "other", "seconds": ms / 1e3}
            for op, ms in profile.items()
        ]
    bakeoff.record.write_text(json.dumps(outcome.record))

    said = bakeoff("report", bakeoff.record).said
    assert "QLinearMul and QLinearSigmoid grew most, to about 42.0 ms against 18.0 ms for QuickGelu" in said


def test_the_call_that_is_traced_is_the_worst_of_those_that_were_judged(bakeoff):
    samples = normal(400, 16)
    samples[-2] *= 1000  # int8 clips it, since it is not among the calibration samples.
    np.save(bakeoff.folder / "x.npy", samples)
    text = "(float[N, 16] x) => (float[N, 16] y) { a = MatMul(x, w) y = Relu(a) }"
    model = save(bakeoff.folder / "m.onnx", text, w=normal(16, 16))
    flags = ["--precision=int8", "--data=x.npy", "--batch=2", "--backend=onnxruntime:quantize=static"]

    row = explain(bakeoff, model, *flags).rows[1]

    assert row["explanation"]["divergence"]["plain_error"] > 0.9
