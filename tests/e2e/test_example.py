"""The MNIST example, from training to the verdict."""

import gzip
import re
import shutil
import struct
import subprocess
import sys

import pytest
from driving import ROOT


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "examples/mnist", tmp_path / "mnist", ignore=shutil.ignore_patterns("out"))


def train(example, *flags):
    return subprocess.run(
        [sys.executable, example / "train.py", *flags], capture_output=True, text=True, check=False
    )


@pytest.mark.extended
def test_every_runtime_gives_eagers_labels(bakeoff, example):
    trained = train(example)
    assert int(re.findall(r"(\d+) of 1000 test digits right", trained.stdout)[-1]) > 900

    backends = [
        "pytorch",
        "torchscript",
        "onnxruntime",
        "openvino",
        "executorch",
        "executorch:kernels=portable",
    ]
    outcome = bakeoff.run(
        example / "model.py", "--data", example / "out/test_digits.npy", "--batch=8", backends=backends
    )
    for row in outcome.agreed().rows:
        (output,) = row["agreement"]["outputs"]
        assert output["max_abs"] < 1e-4
        assert output["same_labels"] == output["labels"] >= 8
    assert outcome.rows[-1]["facts"]["delegated"].startswith("0 of")
    assert not outcome.rows[-2]["facts"]["delegated"].startswith("0 of")


@pytest.mark.extended
def test_the_table_of_precisions(bakeoff, example):
    command = [sys.executable, example / "precision.py", "--effort=quick"]
    table = subprocess.check_output(command, text=True, env=bakeoff.environment)

    lines = re.findall(
        r"^  (?:onnxruntime|openvino) +(fp32|fp16|int8) .* kB +(\d+\.\d\d)% ", table, re.MULTILINE
    )
    assert sorted(precision for precision, _ in lines) == sorted(["fp32", "fp16", "int8"] * 2), table
    assert all(float(top1) > 85 for _, top1 in lines)


def test_idx_files_can_be_trained_on(example, tmp_path):
    images = struct.pack(">4I", 0x803, 20, 28, 28) + bytes(20 * 28 * 28)
    (tmp_path / "t10k-images-idx3-ubyte.gz").write_bytes(gzip.compress(images))
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 0x801, 20) + bytes(20))
    assert "trained on 16 digits" in train(example, "--idx", tmp_path).stdout
