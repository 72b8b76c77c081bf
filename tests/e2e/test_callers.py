"""Who calls a runtime, what its call includes, and what PyTorch's and ExecuTorch's callers can ask for."""

import pytest
from driving import ROOT, run_script

import bakeoff as package

LINEAR = """
import torch
def build():
    torch.manual_seed(0)
    return torch.nn.Linear(64, 8), (torch.rand(1, 64),)
"""


@pytest.fixture
def linear(bakeoff):
    (bakeoff.folder / "model.py").write_text(LINEAR)
    return "model.py"


def test_a_runtime_that_races_pytorch_is_called_from_python_too(bakeoff, linear):
    outcome = bakeoff.run(linear, backends=["pytorch", "onnxruntime"]).agreed()

    assert outcome.column("host") == ["python", "python"]


def test_python_asks_for_its_own_host_unless_told_otherwise(double, tmp_path, monkeypatch):
    monkeypatch.setenv("BAKEOFF_CACHE", str(tmp_path / "cache"))
    (tmp_path / "native.toml").write_text('host = "native"')

    def host(**settings):
        return package.run(double, backend="onnxruntime", effort="quick", **settings).results[0].host

    assert [host(), host(host="native"), host(config=tmp_path / "native.toml")] == [
        "python",
        "native",
        "native",
    ]


def test_pytorch_is_timed_from_arrays_to_arrays_even_in_bfloat16(tmp_path):
    script = f"""
        import sys, ml_dtypes, numpy as np, pathlib, torch
        sys.path.append("{ROOT}/backends/torchscript")
        from adapter import Adapter
        from bakeoff.backend import Load

        class Narrowing(torch.nn.Module):
            def forward(self, x): return (2 * x).to(torch.bfloat16)
        torch.jit.script(Narrowing()).save("m.pt")
        adapter = Adapter(Load(pathlib.Path("m.pt"), "cpu", "fp32", 1, {{"call": "arrays"}}, [], []))
        (result,) = adapter.bind([np.ones(2, np.float32)])()
        assert result.dtype == ml_dtypes.bfloat16 and list(result) == [2, 2]
    """
    run_script(script, tmp_path)


@pytest.mark.extended
def test_pytorchs_compilers_compute_in_bf16(bakeoff, linear):
    backends = ["torchscript", "torch-compile", "aot-inductor"]

    outcome = bakeoff.run(linear, "--precision=bf16", "--threads=1", backends=backends).agreed()

    assert outcome.column("computed") == ["1 of 1 matrix product in bf16"] * 3
    # fp32 would be off by less than 1e-6.
    assert all(row["agreement"]["outputs"][0]["relative_l2"] > 1e-4 for row in outcome.rows)


def test_executorchs_callers_get_a_thread_each_or_no_row(bakeoff, linear):
    backends = ["executorch", "executorch:host=python"]

    outcome = bakeoff.run(linear, "--concurrency=2", "--threads=2,4", "--host=python", backends=backends)

    assert outcome.column("status") == ["ok", "unsupported"] * 2, outcome.stdout
    assert outcome.rows[0]["host"] == "native" and "one call at a time from Python" in outcome.said
    assert outcome.rows[0]["effective"]["threads"] == 2


@pytest.mark.extended
def test_a_pte_file_with_quantised_operators_outside_xnnpack_runs(bakeoff):
    script = """
        import torch, executorch.kernels.quantized, torch.ao.quantization.fx._decomposed
        from executorch.exir import EdgeCompileConfig, to_edge

        class Rounding(torch.nn.Module):
            def forward(self, x):
                ops, steps = torch.ops.quantized_decomposed, (0.05, 0, -128, 127, torch.int8)
                return ops.dequantize_per_tensor(ops.quantize_per_tensor(x, *steps), *steps)
        program = torch.export.export(Rounding(), (torch.ones(1, 8),))
        edge = to_edge(program, compile_config=EdgeCompileConfig(_check_ir_validity=False))
        open("m.pte", "wb").write(edge.to_executorch().buffer)
    """
    run_script(script, bakeoff.folder)

    outcome = bakeoff.run("m.pte", backends=["executorch:host=native", "executorch:host=python"])

    assert outcome.column("status") == ["ok", "ok"], outcome.stdout
