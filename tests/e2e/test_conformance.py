"""What every real backend must do. A new backend joins by having a route from PyTorch sources."""

import tomllib

import numpy as np
import pytest
from driving import ROOT, Bakeoff
from graphs import normal, vectors

pytestmark = pytest.mark.xdist_group("conformance")

BACKENDS = sorted(
    path.parent.name
    for path in ROOT.glob("backends/*/backend.toml")
    if "pytorch" in tomllib.loads(path.read_text())["routes"]
)

# The inputs and the outputs are alike in shape and not in alphabetical order, so only names can pair them.
SOURCE = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.full((64, 64), 1 + 2**-12))
        self.dropout = torch.nn.Dropout()

    def forward(self, z, a, unused, steps):
        return self.dropout(z @ self.weight), z - 2 * a, steps + 1, torch.sigmoid(a - 13).view(-1, 8, 8)

def build():
    return Model(), (torch.ones(1, 64), torch.zeros(1, 64), torch.zeros(1, 2), torch.tensor([[1, 5]]))
"""


@pytest.fixture(scope="module")
def bakeoff(tmp_path_factory):
    bakeoff = Bakeoff(tmp_path_factory.mktemp("conformance"))
    (bakeoff.folder / "model.py").write_text(SOURCE)
    return bakeoff


@pytest.fixture(scope="module")
def swept(bakeoff):
    return bakeoff.run("model.py", "--batch=1,3", "--threads=1")


@pytest.fixture(scope="module")
def by_arithmetic(bakeoff, swept):
    z, a, steps = np.ones((3, 64), np.float32), normal(3, 64), np.arange(6).reshape(3, 2)
    # 64 × (1 + 2^-12) in true fp32, and 64 in bf16, fp16 or TF32.
    expected = [np.full((3, 64), 64.015625, np.float32), z - 2 * a, steps + 1]
    # Near 0, where runtimes' approximations are accurate only beside 1.
    expected.append((1 / (1 + np.exp(13 - a))).reshape(3, 8, 8))
    data = vectors(bakeoff.folder / "vectors", [z, a, normal(3, 2), steps], expected)
    return bakeoff.run("model.py", "--data", data, "--threads=2", "--tolerance=1e-6")


def rows_of(outcome, backend):
    rows = [row for row in outcome.rows if row["backend"] == backend]
    assert rows, outcome.stdout
    for row in rows:
        assert row["status"] == "ok", row["reason"]
    return rows


@pytest.mark.parametrize("backend", BACKENDS)
class TestBackend:
    def test_agrees_with_eager_at_every_batch_size(self, swept, backend):
        assert [(row["batch"], row["agreement"]["verdict"]) for row in rows_of(swept, backend)] == [
            (1, "pass"),
            (3, "pass"),
        ]

    def test_pairs_several_inputs_and_outputs_and_computes_in_true_fp32(self, by_arithmetic, backend):
        (row,) = rows_of(by_arithmetic, backend)
        assert list(row["shapes"]) == ["a", "steps", "unused", "z"]
        assert len(row["agreement"]["outputs"]) == 4
        assert row["agreement"]["max_abs"] < 1e-5

    def test_reads_back_its_settings(self, swept, by_arithmetic, backend):
        assert rows_of(swept, backend)[0]["effective"] == {"precision": "fp32", "device": "cpu", "threads": 1}
        (row,) = rows_of(by_arithmetic, backend)
        assert row["effective"]["threads"] == 2 or any("threads asked for" in note for note in row["notes"])

    def test_reports_its_version_and_costs(self, swept, backend):
        row = rows_of(swept, backend)[0]
        assert swept.record["runtimes"][backend]
        assert min(row["setup"][cost] for cost in ("load_s", "first_call_s", "artifact_bytes")) > 0
        assert row["peak_bytes"] > 0

    def test_reuses_its_conversion_in_a_later_run(self, by_arithmetic, backend):
        setup = rows_of(by_arithmetic, backend)[0]["setup"]
        assert setup["cached"] == bool(setup["route"])


def test_a_shared_step_runs_once(swept):
    assert swept.stderr.count("exporting to ONNX") == 1
    assert swept.stderr.count("building the PyTorch model") == 1


def test_runtimes_with_a_native_interface_are_called_natively(swept):
    assert {row["backend"] for row in swept.rows if row["host"] == "native"} >= {
        "onnxruntime",
        "openvino",
        "executorch",
    }
