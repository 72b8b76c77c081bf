"""Files that are already in a lower precision are fed, read and judged as such."""

import numpy as np
import pytest
from driving import ROOT, run_script
from graphs import normal, save

# One fully connected layer, three times: in float, with int8 weights, and in int8 from end to end.
TFLITE_FILES = """
import flatbuffers, numpy as np
from ai_edge_litert import schema_py_generated as schema

def filled(item, **fields):
    vars(item).update(fields)
    return item

def tensor(name, shape, scale=None, zero=0, buffer=0):
    steps = scale and filled(schema.QuantizationParametersT(), scale=[scale], zeroPoint=[zero])
    kind = schema.TensorType.INT8 if scale else schema.TensorType.FLOAT32
    return filled(schema.TensorT(), name=name, type=kind, shape=shape, buffer=buffer, quantization=steps)

def write(path, weights, step, x=(), y=()):
    layer = filled(
        schema.OperatorT(), inputs=[0, 1, -1], outputs=[2], builtinOptions=schema.FullyConnectedOptionsT(),
        builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
    )
    tensors = [tensor("x", [1, 64], *x), tensor("w", [16, 64], step, buffer=1), tensor("logits", [1, 16], *y)]
    code = schema.BuiltinOperator.FULLY_CONNECTED
    kind = filled(schema.OperatorCodeT(), builtinCode=code, deprecatedBuiltinCode=code, version=6)
    model = filled(
        schema.ModelT(), version=3, operatorCodes=[kind],
        subgraphs=[filled(schema.SubGraphT(), tensors=tensors, inputs=[0], outputs=[2], operators=[layer])],
        buffers=[schema.BufferT(), filled(schema.BufferT(), data=weights.view(np.uint8).ravel())],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    open(path, "wb").write(builder.Output())

w = np.load("w.npy")
step = float(np.abs(w).max() / 127)
write("float.tflite", w, None)
write("dynamic.tflite", np.round(w / step).astype(np.int8), step)
write("int8.tflite", np.round(w / step).astype(np.int8), step, x=(0.04, -7), y=(0.2, -40))
"""
SCORED = ("--data=x.npy", "--labels=y.npy", "--threads=1")


@pytest.fixture
def weights(tmp_path):
    """With samples that each lie near one class's row of them."""
    w, labels = normal(16, 64) / 4, np.arange(320) % 16
    for name, array in {"w": w, "x": 4 * w[labels] + normal(320, 64, seed=1) / 10, "y": labels}.items():
        np.save(tmp_path / f"{name}.npy", array)
    return w


@pytest.fixture
def tflite_files(weights, tmp_path):
    run_script(TFLITE_FILES, tmp_path)


@pytest.mark.extended
def test_quantised_tflite_files_race_their_float_twin_and_are_judged_by_the_task(bakeoff, tflite_files):
    sources = ("float.tflite", "dynamic.tflite", "int8.tflite")
    unlabelled = bakeoff.run(*sources, "--data=x.npy", "--threads=1").agreed()
    assert [row["stored_precision"] for row in unlabelled.rows] == ["", "int8", "int8"]
    assert [row["agreement"]["gate"] for row in unlabelled.rows[1:]] == ["task", "task"]

    labelled = bakeoff.run(*sources, *SCORED, "--max-accuracy-drop=3").agreed()
    assert [row["accuracy"]["top1"] for row in labelled.rows] == [1, 1, 1]


@pytest.mark.extended
def test_a_file_with_integer_ends_is_scored_on_floats_or_on_its_own_integers(bakeoff, tflite_files, tmp_path):
    x = np.load(tmp_path / "x.npy")
    np.save(tmp_path / "own.npy", np.clip(np.round(x / 0.04) - 7, -128, 127).astype(np.int8))
    logits = x @ np.load(tmp_path / "w.npy").T
    loss = np.mean(np.log(np.exp(logits).sum(1)) - logits.max(1))

    for data in ("x.npy", "own.npy"):
        outcome = bakeoff.run("int8.tflite", f"--data={data}", "--labels=y.npy", "--threads=1")
        assert outcome.rows[0]["accuracy"]["top1"] == 1
        assert outcome.rows[0]["accuracy"]["loss"] == pytest.approx(loss, abs=0.01)


def test_the_weights_of_onnx_ort_and_ir_files_are_read(bakeoff, weights, tmp_path):
    save(tmp_path / "m.onnx", "(float[1, 64] x) => (float[1, 16] y) { y = MatMul(x, w) }", w=weights.T)
    run_script(
        """
        import onnxruntime, openvino
        from onnxruntime.quantization import quantize_dynamic, QuantType
        quantize_dynamic("m.onnx", "int8.onnx", weight_type=QuantType.QUInt8)
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = "int8.ort"
        onnxruntime.InferenceSession("int8.onnx", options)
        openvino.save_model(openvino.Core().read_model("m.onnx"), "fp16.xml", compress_to_fp16=True)
        """,
        tmp_path,
    )
    outcome = bakeoff.run("m.onnx", "int8.onnx", "int8.ort", "fp16.xml", *SCORED).agreed()
    stored = {row["source"]: row["stored_precision"] for row in outcome.rows}
    assert stored == {"m.onnx": "", "int8.onnx": "int8", "int8.ort": "int8", "fp16.xml": "fp16 weights"}


def test_a_named_source_that_never_ran_is_no_success(bakeoff, double, tmp_path):
    other = save(tmp_path / "other.onnx", "(int64[N, 4] x) => (int64[N, 4] y) { y = Add(x, x) }")
    outcome = bakeoff.run(double, other, backends=["onnxruntime"])
    assert outcome.code in (1, 2)
    assert "other.onnx" in outcome.stdout + outcome.stderr


@pytest.mark.extended
@pytest.mark.empty_cache
def test_only_an_fp16_row_keeps_a_files_mark_for_fp16_arithmetic(bakeoff, tflite_files):
    script = f"""
        import pathlib, sys
        sys.path.append("{ROOT}/backends/litert")
        import precision_mark
        marked = precision_mark.with_fp16(pathlib.Path("float.tflite").read_bytes())
        pathlib.Path("marked.tflite").write_bytes(marked)
    """
    run_script(script, bakeoff.folder)

    outcome = bakeoff.run("marked.tflite", "--precision=fp32,fp16", backends=["litert"])

    assert outcome.column("status") == ["ok", "ok"] and "a copy without the mark" in outcome.said
    (lowered,) = bakeoff.cache.glob("artifacts/*/model.tflite")
    assert lowered.read_bytes().count(b"fp16accfp16") == 1
