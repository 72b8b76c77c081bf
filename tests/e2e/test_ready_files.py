"""Runtimes' own files as sources."""

import shutil

import numpy as np
import pytest
from driving import run_script
from graphs import normal, save, vectors


@pytest.fixture
def twice(bakeoff):
    """Test data for y = 2x."""
    x = normal(1, 4)
    return "--data", vectors(bakeoff.folder / "vectors", [x], [2 * x])


def test_an_ort_file_races_the_onnx_file_that_it_came_from(bakeoff, double):
    run_script(
        """
        import onnxruntime
        options = onnxruntime.SessionOptions()
        options.optimized_model_filepath = "double.ort"
        onnxruntime.InferenceSession("double.onnx", options)
        """,
        bakeoff.folder,
    )
    outcome = bakeoff.run("double.onnx", "double.ort", "--batch=3").agreed()
    assert [(row["source"], row["backend"]) for row in outcome.rows][2:] == [("double.ort", "onnxruntime")]


def test_an_openvino_ir_runs_without_names_and_needs_its_weights(bakeoff, twice):
    run_script(
        """
        import numpy as np, openvino, openvino.opset13 as ops
        x = ops.parameter([-1, 4], np.float32)
        openvino.save_model(openvino.Model(ops.multiply(x, np.float32([2, 2, 2, 2])), [x]), "m.xml")
        """,
        bakeoff.folder,
    )
    bakeoff.run("m.xml", *twice, backends=["openvino", "openvino:host=python"]).agreed()
    (bakeoff.folder / "m.bin").unlink()
    bakeoff.run("m.xml").refused("m.bin is missing")


def test_a_pte_file_runs_and_names_what_is_not_delegated(bakeoff, twice):
    run_script(
        """
        import pathlib, torch
        from executorch.exir import to_edge
        class Model(torch.nn.Module):
            def forward(self, x):
                return x + x
        program = to_edge(torch.export.export(Model(), (torch.ones(1, 4),))).to_executorch()
        pathlib.Path("m.pte").write_bytes(program.buffer)
        """,
        bakeoff.folder,
    )
    assert "left over: aten::add" in bakeoff.run("m.pte", *twice).agreed().stdout
    bakeoff.run("m.pte", backends=["executorch:kernels=portable"]).refused("kernels", "is converted")


def test_sources_with_their_channels_at_different_ends_are_lined_up(bakeoff):
    save(
        bakeoff.folder / "first.onnx",
        "(float[1, 3, 4, 5] x) => (float[1, 3, 4, 5] y) { y = Mul(x, w) }",
        w=normal(3, 1, 1),
    )
    save(
        bakeoff.folder / "last.onnx",
        "(float[1, 4, 5, 3] x) => (float[1, 4, 5, 3] y) { y = Mul(x, w) }",
        w=normal(3),
    )

    outcome = bakeoff.run("first.onnx", "last.onnx", backends=["onnxruntime"]).agreed()
    assert "transposed outside the clock" in outcome.rows[1]["notes"][0]


def test_a_folder_that_is_no_model_is_refused(bakeoff):
    (bakeoff.folder / "empty").mkdir()
    bakeoff.run("empty").refused("folder", "saved_model.pb")


@pytest.mark.parametrize(
    "name",
    [
        "m.ort",
        "m.xml",
        *(
            pytest.param(name, marks=pytest.mark.extended)
            for name in ("m.tflite", "m.param", "m.mlir", "m.vmfb", "m.pte")
        ),
    ],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(bakeoff, name):
    (bakeoff.folder / name).write_text("a shopping list\n" * 20)
    bakeoff.run(name).refused(f"cannot use {name}")


MLIR = """
func.func @twice(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %y = arith.addf %x, %x : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
func.func @square(%x: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %y = arith.mulf %x, %x : tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
"""


@pytest.mark.extended
@pytest.mark.empty_cache
def test_iree_takes_mlir_and_vmfb_with_its_settings_as_options(bakeoff, twice):
    (bakeoff.folder / "m.mlir").write_text(MLIR)
    bakeoff.run("m.mlir").refused("twice, square", "iree:function=NAME")

    flags = "--iree-llvmcpu-target-cpu=generic --iree-llvmcpu-target-cpu-features=+sse3,+ssse3"
    choices = [
        "function=twice",
        "function=twice,driver=local-sync,target=vmvx",
        f"function=twice,flags={flags}",
    ]
    usual, vmvx, flagged = (
        bakeoff.run("m.mlir", *twice, "--threads=2", backends=[f"iree:{it}" for it in choices]).agreed().rows
    )
    assert "target-cpu=host" in usual["facts"]["flags"] and float(usual["facts"]["compile_s"]) > 0
    assert (usual["effective"]["threads"], vmvx["effective"]["threads"]) == (2, 1)
    assert "vmvx" in vmvx["facts"]["flags"] and flagged["facts"]["flags"].endswith(flags)

    shutil.copy(min(bakeoff.cache.glob("artifacts/*/model.vmfb")), bakeoff.folder / "m.vmfb")
    outcome = bakeoff.run(
        "m.vmfb",
        *twice,
        backends=["iree:function=twice", "iree:function=square", "iree:function=twice,driver=vulkan"],
    )
    assert outcome.column("status") == ["ok", "mismatch", "unavailable"]


@pytest.mark.extended
def test_an_ncnn_model_saved_on_windows_runs_with_its_declared_shape(bakeoff, twice):
    lines = ["7767517", "2 2", "Input data 0 1 data 0=4", "Scale scale 1 1 data out 0=4", ""]
    (bakeoff.folder / "m.param").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    np.full(4, 2, np.float32).tofile(bakeoff.folder / "m.bin")

    bakeoff.run("m.param", *twice).agreed()
    assert bakeoff.run("m.param", "--batch=3").agreed().rows[0]["shapes"] == {"data": [3, 4]}
