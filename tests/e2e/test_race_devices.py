"""Functions on devices: for real on PoCL, and their CUDA kernels as far as a CPU can check them."""

import pytest
from driving import ROOT, run_script, without_gpu
from racing import race_file

EXAMPLES = ROOT / "examples/race"
GPU_EXAMPLES = ["gpu_clocks.py", "gpu_fusion.py", "gpu_matrix_product.py", "gpu_vector_add.py"]

ARRAYS = """
    from bakeoff.sdk import cuda

    class Array:
        def __init__(self, values):
            cuda.gpu().enter()
            self.values = np.array(values)
            self.__cuda_array_interface__ = self.values.__array_interface__
        def get(self): return self.values

    def later(values):
        "The stand-in copies only once someone waits."
        result = Array(np.zeros_like(values))
        result.source = Array(values)
        cuda.gpu().download(result.source.values.ctypes.data, result.values)
        return result

    @bakeoff.candidate
    def plain(x): return 2 * x
"""


@pytest.mark.usefixtures("stand_in")
def test_cuda_is_waited_for_whether_or_not_it_was_declared(race):
    outcome = race(
        ARRAYS
        + """
    @bakeoff.candidate(device="cuda", upload=Array)
    def declared(x): return later(2 * x.values)
    @bakeoff.candidate
    def undeclared(x): return later(2 * x)
    @bakeoff.candidate(device="cuda", upload=Array, mutates=True)
    def in_place(x): x.values *= 2
    @bakeoff.candidate(device="cuda")
    def pretends(x): return 2 * x
    """
    )

    assert outcome.column("status") == ["ok"] * 4 + ["unavailable"], outcome.stdout
    assert outcome.rows[1]["on_device"]["pinned_s"] and outcome.rows[1]["on_device"]["compute_s"]
    assert "was waited for" in outcome.rows[2]["notes"][0]
    assert "ran on the CPU alone" in outcome.rows[4]["reason"]


@pytest.mark.usefixtures("stand_in")
def test_a_tensor_on_a_gpu_may_need_gradients_or_be_bfloat16(race):
    outcome = race(
        """
        import torch

        class OnGpu(torch.Tensor):
            is_cuda = True

        @bakeoff.candidate
        def plain(x): return 2 * x
        @bakeoff.candidate(device="cuda", upload=torch.from_numpy)
        def with_gradients(x): return (x * torch.tensor(2.0, requires_grad=True)).as_subclass(OnGpu)
        @bakeoff.candidate(device="cuda", upload=torch.from_numpy)
        def narrow(x): return (2 * x).bfloat16().as_subclass(OnGpu)
    """,
        "--tolerance=0.01",
    )

    assert outcome.column("status") == ["ok"] * 3, outcome.stdout


@pytest.mark.parametrize(
    ("arguments", "word"),
    [('device="tpu"', "tpu"), ("upload=abs", "needs device"), ('device="opencl"', "needs upload")],
)
def test_a_wrong_declaration_is_refused(race, arguments, word):
    race(f"@bakeoff.candidate({arguments})\ndef f(x): return x").refused(word)


@pytest.mark.extended
@pytest.mark.usefixtures("stand_in")
def test_a_triton_kernel_is_unavailable_without_pythons_headers(race):
    outcome = race("""
        import triton
        from bakeoff.sdk import native
        from types import SimpleNamespace
        native.sysconfig = SimpleNamespace(get_path=lambda *_: "nowhere")

        @triton.jit
        def kernel(x): pass
        @bakeoff.candidate
        def plain(x): return x
        @bakeoff.candidate(device="cuda", upload=abs)
        def launched(x): return kernel[(1,)](x)
    """)

    assert outcome.column("status") == ["ok", "unavailable"] and "python3-dev" in outcome.rows[1]["reason"]


@pytest.mark.extended
def test_opencl_runs_on_pocl_and_is_named_as_software(bakeoff):
    bakeoff.environment |= {"PYOPENCL_CTX": "portable", "XDG_CACHE_HOME": str(bakeoff.folder)}

    outcome = race_file(bakeoff, EXAMPLES / "opencl_vector_add.py", "--size=1000,100000").agreed()

    row = outcome.rows[1]
    assert (row["name"], row["effective"]["device"]) == ("with_opencl (software)", "software opencl")
    assert row["on_device"]["compute_s"] and "GB/s alone" in outcome.stdout
    assert "With its transfers, software opencl" in outcome.said


@pytest.mark.extended
def test_an_opencl_queue_is_finished_inside_the_clock(race, bakeoff):
    bakeoff.environment["PYOPENCL_CTX"] = "portable"
    outcome = race("""
        import functools, threading, pyopencl as cl, pyopencl.array

        queue = functools.cache(lambda: cl.CommandQueue(cl.create_some_context(interactive=False)))
        @bakeoff.candidate
        def plain(x): return x
        @bakeoff.candidate(device="opencl", upload=lambda x: cl.array.to_device(queue(), x))
        def late(x):
            gate = cl.UserEvent(queue().context)
            threading.Timer(0.02, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
            cl.enqueue_barrier(queue(), [gate])
            return x
    """).agreed()

    assert (
        min(time for piece in outcome.rows[1]["slices"] for time in piece["on_device"]["resident_ns"]) >= 20e6
    )


@without_gpu
@pytest.mark.extended
@pytest.mark.parametrize("name", GPU_EXAMPLES)
def test_without_a_gpu_an_examples_cpu_row_still_runs(bakeoff, name):
    outcome = race_file(bakeoff, EXAMPLES / name, "--size=64")

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert outcome.column("status") == ["ok"] + ["unavailable"] * (len(outcome.rows) - 1)
    assert len(outcome.rows) > 1 and all(
        "no NVIDIA driver" in reason for reason in outcome.column("reason")[1:]
    )


@pytest.mark.extended
def test_the_kernels_add_in_numbas_simulator_and_tritons_interpreter(tmp_path):
    script = f"""
        import pathlib, sys, numpy as np, torch
        sys.path.append("{ROOT}/backends/callables")
        from race_file import import_race_file
        import_race_file(pathlib.Path("{EXAMPLES}/gpu_vector_add.py"))
        example = sys.modules["gpu_vector_add"]

        a, b = example.data(300)
        assert (next(example.with_numba(a, b))(a, b).copy_to_host() == a + b).all()
        assert (example.with_triton(torch.from_numpy(a), torch.from_numpy(b)).numpy() == a + b).all()
    """
    run_script(script, tmp_path, NUMBA_ENABLE_CUDASIM="1", TRITON_INTERPRET="1", PYTHONDONTWRITEBYTECODE="1")


@pytest.mark.extended
def test_every_kernel_compiles_for_an_h100(tmp_path):
    script = f"""
        import inspect, pathlib, runpy, numba.cuda, triton
        from cuda import core
        from triton.backends.compiler import GPUTarget

        def compiled(source):
            return core.Program(source, "c++", core.ProgramOptions(arch="sm_90")).compile("cubin").code

        add, clocks, fusion = (
            runpy.run_path(f"{EXAMPLES}/gpu_{{name}}.py") for name in ("vector_add", "clocks", "fusion")
        )
        assert compiled(add["SOURCE"])
        # CuPy writes its loop around a kernel only for arrays on a GPU.
        for kernel in (clocks["kernel"], fusion["kernel"]):
            ports = ", ".join(f"T& {{port.name}}" for port in kernel.in_params + kernel.out_params)
            assert compiled("using T = float; __device__ void f(%s) {{ %s; }}" % (ports, kernel.operation))
        ptx, _ = numba.cuda.compile_ptx(add["numba_kernel"].py_func, (numba.float32[:],) * 3, cc=(9, 0))
        assert "add.f32" in ptx
        types = dict(a="*fp32", b="*fp32", result="*fp32", n="i32", size="constexpr")
        source = triton.compiler.ASTSource(add["triton_kernel"], types, dict(size=1024))
        assert triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]
        inspect.signature(core.launch).bind("stream", core.LaunchConfig(grid=1, block=1), "kernel", 1, 2)
    """
    run_script(script, tmp_path, TRITON_CACHE_DIR=str(tmp_path))


@pytest.mark.gpu
@pytest.mark.parametrize("name", GPU_EXAMPLES)
def test_on_a_gpu_every_row_of_an_example_agrees(bakeoff, name):
    rows = race_file(bakeoff, EXAMPLES / name, "--size=1000").agreed().rows

    assert all(row["on_device"]["compute_s"] and row["on_device"]["pinned_s"] for row in rows[1:])
