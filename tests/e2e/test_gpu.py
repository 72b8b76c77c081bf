"""Every CUDA backend on a real GPU. `./dev test --gpu` runs these."""

import numpy as np
import pytest
from conformers import PYTORCH
from driving import DIGITS, ROOT
from graphs import normal, small_cnn

pytestmark = pytest.mark.gpu

# ONNX Runtime's TensorRT provider needs TensorRT 10, so it has an environment of its own.
ONNX_RUNTIME = f"onnxruntime:python={ROOT}/build/onnxruntime-gpu/bin/python"
ONNX_BACKENDS = [ONNX_RUNTIME, ONNX_RUNTIME + ",provider=tensorrt", "tensorrt"]


@pytest.mark.parametrize(
    "backend", ["pytorch", "torchscript", "torch-compile", "aot-inductor", *ONNX_BACKENDS]
)
def test_fp32_is_true_and_tf32_is_a_row_of_its_own(bakeoff, backend):
    """The model's weights are 1 + 2**-12, which TF32 rounds to 1."""
    (bakeoff.folder / "model.py").write_text(PYTORCH.replace("STEPS", "int64"))

    outcome = bakeoff.run("model.py", "--device=cuda", "--precision=fp32,tf32", backends=[backend]).agreed()

    assert [row["effective"]["precision"] for row in outcome.rows] == ["fp32", "tf32"]
    assert outcome.record["gpus"][0]["driver"] != "unknown"
    for row in outcome.rows:
        assert row["effective"]["device"] == "cuda"
        assert all(
            row["on_device"][key] for key in ("pinned_s", "compute_s", "cold_s", "clock_mhz", "memory_bytes")
        )


@pytest.mark.parametrize(
    "backend", ["pytorch", "torchscript", "torch-compile", "aot-inductor", *ONNX_BACKENDS]
)
def test_fp16_is_computed_in(bakeoff, backend):
    (row,) = bakeoff.run(DIGITS, "--device=cuda", "--precision=fp16", backends=[backend]).agreed().rows

    assert row["effective"]["precision"] == "fp16"


def test_tensorrt_runs_int8_with_a_range_of_batches(bakeoff):
    np.save(bakeoff.folder / "data.npy", normal(64, 3, 8, 8))
    flags = ["--precision=int8", "--data=data.npy", "--task=other", "--batch=1,4"]

    outcome = bakeoff.run(small_cnn(bakeoff.folder / "cnn.onnx"), *flags, backends=["tensorrt:batches=1-8"])

    assert [row["effective"]["precision"] for row in outcome.agreed().rows] == ["int8"] * 2


def test_iree_runs_on_cuda(bakeoff):
    (row,) = bakeoff.run(DIGITS, "--device=cuda", backends=["iree"]).agreed().rows

    assert row["on_device"]["compute_s"] and row["on_device"]["clock_mhz"]
