"""ONNX files as they come: old, odd, split, or refused by a runtime."""

import os

import numpy as np
import onnx
import pytest
from graphs import graph, linear, normal, save, vectors
from onnx import numpy_helper


def test_a_baked_in_batch_fails_only_the_other_sizes(bakeoff, tmp_path):
    for name, shape in (("refuses", [1, 4]), ("flattens", [1, -1])):
        model = save(
            tmp_path / f"{name}.onnx",
            "(float[N, 2, 2] x) => (float[N, 4] y) { y = Reshape(x, shape) }",
            shape=shape,
        )
        outcome = bakeoff.run(model, "--batch=1,8", "--no-fallback")

        assert (outcome.code, outcome.column("status")) == (1, ["ok", "ok", "failed", "failed"])
        assert "baked in" in outcome.stdout


def test_a_fixed_batch_leaves_other_sizes_unsupported(bakeoff, tmp_path):
    outcome = bakeoff.run(
        save(tmp_path / "m.onnx", "(float[1, 4] x) => (float[1, 4] y) { y = Neg(x) }"), "--batch=1,8"
    )

    assert (outcome.code, outcome.column("status")) == (0, ["ok", "ok", "unsupported", "unsupported"])
    assert "dynamic batch axis" in outcome.rows[-1]["reason"]


@pytest.mark.parametrize("placeholder", ["?", "None"])
def test_placeholder_names_that_trip_a_runtime_get_it_a_pinned_copy(bakeoff, tmp_path, placeholder):
    # ONNX Runtime takes the two branches to be of one size, and reuses a buffer of one for the other.
    model = graph("""(float[N, 4] a, float[N, 4] b) => (float[N, 4] y) {
        p = Softmax(a)
        q = Softmax(p)
        r = Softmax(q)
        m = ReduceMax(r)
        s = Sub(b, m)
        t = Softmax(s)
        y = Softmax(t)
    }""")
    for value in [*model.graph.input, *model.graph.output]:
        value.type.tensor_type.shape.dim[0].dim_param = placeholder
    onnx.save(model, tmp_path / "m.onnx")
    outcome = bakeoff.run("m.onnx", "--shape=a=2x4", "--shape=b=3x4").agreed()

    assert outcome.rows[0]["setup"]["route"] == ["onnxruntime.pin"]
    assert "could not run the file as it is" in outcome.stdout
    assert "inner ones cleared" in outcome.stdout


RANK_DEPENDS_ON_RATE = """(float[1, 1, 8] x, int64 sr) => (float[?, ?, ?] y) {
    wide = Equal(sr, usual)
    chosen = If<then_branch = a() => (float p) { p = Neg(x) },
                else_branch = b() => (float q) { q = Flatten(x) }>(wide)
    y = Conv(chosen, w)
}"""


def test_a_runtime_that_refuses_the_file_gets_a_prepared_copy_checked_against_it(bakeoff, tmp_path):
    model = graph(RANK_DEPENDS_ON_RATE, usual=np.int64(16000), w=normal(2, 1, 3))
    for branch in model.graph.node[1].attribute:
        branch.g.output[0].type.tensor_type.ClearField("shape")
    onnx.save(model, tmp_path / "m.onnx")
    outcome = bakeoff.run("m.onnx", "--input=sr=16000").agreed()

    assert [row["setup"]["route"] for row in outcome.rows] == [[], ["onnxruntime.prepare"]]
    assert '"sr" fixed at 16000' in outcome.stdout
    assert bakeoff.run("m.onnx", "--input=sr=16000", "--no-fallback").column("status") == ["ok", "failed"]


def test_weights_listed_as_inputs_keep_their_values(bakeoff, tmp_path):
    text = "(float[1, 4] x, float[1, 4] w) => (float[1, 4] y) { y = Mul(x, w) }"
    x, w = normal(1, 4), normal(1, 4, seed=1)
    model = save(tmp_path / "m.onnx", text, opset=7, ir_version=3, w=w)
    bakeoff.run(model, "--data", vectors(tmp_path / "v", [x], [x * w])).agreed()


def test_an_ir_version_that_is_too_new_is_changed_on_a_copy_and_verified(bakeoff, tmp_path):
    model = save(tmp_path / "m.onnx", "(float[4] x) => (float[4] y) { y = Neg(x) }", ir_version=99)
    before = model.read_bytes()

    assert "IR version 99 changed to 10" in bakeoff.run(model).agreed().stdout
    assert bakeoff.run(model, backends=["onnxruntime"]).code == 3
    assert model.read_bytes() == before


def test_an_opset_that_is_too_new_is_refused_with_both_versions(bakeoff, tmp_path):
    model = save(tmp_path / "m.onnx", "(float[4] x) => (float[4] y) { y = Neg(x) }", opset=99)
    outcome = bakeoff.run(model, backends=["onnxruntime"])

    assert outcome.code == 1
    assert f"opset 99, and onnx knows up to {onnx.defs.onnx_opset_version()}" in outcome.stdout


def test_outputs_are_paired_by_name_when_they_repeat_or_pass_an_input_through(bakeoff, tmp_path):
    text = """(float[4] x, float[4] unused) => (float[4] z, float[4] a, float[4] b, float[4] x) {
        z = Neg(x) a = Abs(x) b = Identity(a)
    }"""
    x = normal(4)
    bakeoff.run(
        save(tmp_path / "m.onnx", text), "--data", vectors(tmp_path / "v", [x, x], [-x, abs(x), abs(x), x])
    ).agreed()


def split_model(folder, seed=0):
    folder.mkdir(exist_ok=True)
    (folder / "weights.bin").unlink(missing_ok=True)
    onnx.save(linear(seed), folder / "m.onnx", save_as_external_data=True, location="weights.bin")
    return folder / "m.onnx"


def test_external_weights_are_found_counted_and_hashed(bakeoff, tmp_path):
    model = split_model(tmp_path / "elsewhere")
    first = bakeoff.run(model).agreed()
    second = bakeoff.run(split_model(tmp_path / "elsewhere", seed=1))

    assert first.rows[0]["setup"]["artifact_bytes"] == model.stat().st_size + 16 * 32 * 4
    assert first.record["sources"][0]["hash"] != second.record["sources"][0]["hash"]
    os.truncate(model.with_name("weights.bin"), 100)
    bakeoff.run(model).refused("weights.bin is cut off after 100 of 2048 bytes")
    model.with_name("weights.bin").unlink()
    bakeoff.run(model).refused("weights.bin is missing")


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_external_weights_behind_a_model_caches_links(bakeoff, tmp_path, link):
    split_model(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name, blob in (("m.onnx", "0a1b"), ("weights.bin", "2c3d")):
        link((tmp_path / "blobs" / name).rename(tmp_path / "blobs" / blob), tmp_path / "snapshot" / name)

    bakeoff.run("snapshot/m.onnx", "--no-fallback").agreed()
    assert bakeoff.left_nothing()


def test_weights_over_two_gigabytes_are_described_unread(bakeoff, tmp_path):
    model = graph("(int64[1] id) => (float[1, 1000] y) { y = Gather(table, id) }")
    table = model.graph.initializer.add(name="table", data_type=1, dims=[600_000, 1000], data_location=1)
    table.external_data.add(key="location", value="table.bin")
    onnx.save(model, tmp_path / "m.onnx")
    with (tmp_path / "table.bin").open("wb") as file:
        file.truncate(2_400_000_000)

    assert "600,000,000 (2.40 GB)" in bakeoff("inspect", "m.onnx").stdout


def test_a_sequence_of_maps_is_compared(bakeoff, tmp_path):
    def classifier(name, labels):
        text = f"""(float[N, 2] x) => (seq(map(int64, float)) scores) {{
            scores = ai.onnx.ml.ZipMap<classlabels_int64s = {labels}>(x)
        }}"""
        return save(tmp_path / name, text)

    outcome = bakeoff.run(
        classifier("a.onnx", [3, 5]), classifier("b.onnx", [3, 6]), backends=["onnxruntime"]
    )
    assert outcome.column("status") == ["ok", "mismatch"]
    assert "{3,6}" in outcome.rows[1]["reason"]


def test_sequences_go_in_and_come_out(bakeoff, tmp_path):
    model = save(
        tmp_path / "m.onnx",
        "(seq(float[?]) items, float[1] x) => (seq(float[?]) more) { more = SequenceInsert(items, x) }",
    )
    values = normal(4)
    bakeoff.run(model).refused("--input items=FILE.pb")
    for name, cut, code in (("right", 2, 0), ("wrong", 1, 1)):
        folder = vectors(tmp_path / name, [values, values[3:]], [])
        for file, parts in (("input_0", [values[:2], values[2:3]]), ("output_0", np.split(values, [cut, 3]))):
            (folder / f"{file}.pb").write_bytes(numpy_helper.from_list(parts).SerializeToString())
        assert bakeoff.run(model, "--data", folder, backends=["onnxruntime"]).code == code


def test_an_output_that_cannot_be_compared_is_listed_and_never_passes(bakeoff, tmp_path):
    text = "(float[4] x) => (float[4] y, float8e4m3fn[4] small) { y = Neg(x) small = Cast<to = 17>(x) }"
    outcome = bakeoff.run(save(tmp_path / "m.onnx", text, opset=19, ir_version=9), backends=["onnxruntime"])

    assert outcome.code == 3
    assert 'not every output was compared: "small"' in outcome.stdout


def test_work_that_follows_the_data_is_noted_with_the_outputs_size(bakeoff):
    text = """(float[1, 20, 4] boxes, float[1, 1, 20] scores) => (int64[n, 3] kept) {
        kept = NonMaxSuppression(boxes, scores, most, overlap) }"""
    model = save(bakeoff.folder / "m.onnx", text, most=np.int64([2]), overlap=np.float32([1]))

    said = bakeoff.run(model, backends=["onnxruntime"]).said

    assert "NonMaxSuppression depends on the data. A call here gave 6 output values on generated" in said


@pytest.mark.parametrize(("weight", "is_noted"), [(1e-40, True), (1e-37, False)])
def test_subnormal_weights_are_noted(bakeoff, weight, is_noted):
    text = "(float[1, 4] x) => (float[1, 4] y) { y = Mul(x, w) }"
    model = save(bakeoff.folder / "m.onnx", text, w=np.float32([1, 0, weight, -weight]))

    assert ("2 subnormal weights" in bakeoff.run(model, backends=["onnxruntime"]).agreed().said) == is_noted


def test_inputs_pair_by_name_and_the_rest_in_order(bakeoff):
    first = save(bakeoff.folder / "a.onnx", "(float[4] a, float[4] b) => (float[4] y) { y = Sub(a, b) }")
    second = save(bakeoff.folder / "b.onnx", "(float[4] b, float[4] c) => (float[4] y) { y = Sub(c, b) }")

    assert '"c" is given "a"' in bakeoff.run(first, second, backends=["onnxruntime"]).agreed().said


def test_names_that_are_numbered_from_another_base_pair_in_order(bakeoff):
    text = "(float[4] x{0}, float[4] x{1}) => (float[4] y) {{ y = Sub(x{0}, x{1}) }}"
    models = [save(bakeoff.folder / f"{base}.onnx", text.format(base, base + 1)) for base in (0, 1)]

    bakeoff.run(*models, backends=["onnxruntime"]).agreed()


def test_an_absolute_tolerance_is_refused_where_only_a_task_would_judge(bakeoff, double):
    outcome = bakeoff.run(double, "--precision=int8", "--abs-tolerance=1e-6", backends=["onnxruntime"])

    outcome.refused("--abs-tolerance", "judged by their task")
