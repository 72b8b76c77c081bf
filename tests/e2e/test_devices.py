"""Devices: a scripted one, software ones, and stand-ins for NVIDIA's libraries."""

import os
import shutil
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from driving import DIGITS, ROOT, run_script, venv, without_gpu
from graphs import normal, save, small_cnn
from shipping import evaluate, ship

ASYNC = "scripted:accelerator=yes,sleep_ms=20,transfer_ms=10"


@pytest.mark.parametrize("backend", [ASYNC, "hosted:fault=late"])
def test_a_call_that_returns_at_once_is_timed_until_the_device_is_done(bakeoff, double, backend):
    (row,) = bakeoff.run(double, "--device=cuda", backends=[backend]).agreed().rows

    assert row["latency"]["min_s"] >= 0.020
    assert min(time for piece in row["slices"] for time in piece["on_device"]["resident_ns"]) >= 20e6


def test_transfers_are_shown_apart_and_the_figures_follow_from_the_record(bakeoff, double):
    outcome = bakeoff.run(double, "--device=cuda", backends=[ASYNC]).agreed()

    (row,) = outcome.rows
    use = row["on_device"]
    assert min(row["latency"]["min_s"], use["cold_s"]) >= 0.030
    assert min(time for piece in row["slices"] for time in piece["on_device"]["pinned_ns"]) >= 25e6
    assert use["transfer_share"] == pytest.approx(
        max(0, 1 - use["compute_s"]["value"] / use["with_transfers_s"])
    )
    assert all(word in outcome.stdout for word in ("compute alone", "pinned", "cold", "cuda is Scripted"))
    assert bakeoff("report", bakeoff.record, "--recompute").code == 0


def test_wrong_answers_from_tensors_left_on_the_device_are_a_mismatch(bakeoff, double):
    (row,) = bakeoff.run(double, "--device=cuda", backends=["scripted:accelerator=yes,fault=stale"]).rows

    assert row["status"] == "mismatch" and "left on the device" in row["reason"]


def test_the_gpus_state_is_recorded_and_its_memory_decides_who_lives_together(bakeoff, double, stand_in):
    users = bakeoff.environment["STAND_IN_USERS"] = str(bakeoff.folder / "users")
    backend = f"scripted:accelerator=yes,marker={users}"

    two = bakeoff.run(double, "--device=cuda", backends=[backend] * 2).agreed()
    three = bakeoff.run(double, "--device=cuda", backends=[backend] * 3).agreed()

    assert [outcome.record["workloads"][0]["interleaved"] for outcome in (two, three)] == [True, False]
    (gpu,) = two.record["gpus"]
    assert (gpu["name"], gpu["driver"], gpu["memory_bytes"], gpu["max_clock_mhz"]) == (
        "Stand-in",
        "1.0",
        8e9,
        None,
    )
    use = two.rows[1]["on_device"]
    assert (use["memory_bytes"], use["clock_mhz"]["value"], use["throttles"]) == (3e9, 1200, ["heat"])
    assert "held its clock down (heat)" in two.said

    # What other programs take meanwhile would be counted as the row's.
    bakeoff.environment["STAND_IN_SHARED"] = "1"
    shared = bakeoff.run(double, "--device=cuda", backends=[backend] * 3).agreed()
    assert "in use by 2 other programs" in shared.said and not shared.record["workloads"][0]["interleaved"]
    assert [row["on_device"]["memory_bytes"] for row in shared.rows] == [None] * 3


def test_a_gpu_that_admits_one_process_has_its_rows_take_turns(bakeoff, double, stand_in):
    bakeoff.environment["STAND_IN_EXCLUSIVE"] = "1"

    outcome = bakeoff.run(double, "--device=cuda", backends=["scripted:accelerator=yes"] * 2).agreed()

    assert not outcome.record["workloads"][0]["interleaved"] and "one process at a time" in outcome.said


def test_a_mig_instance_has_its_memory_and_its_cards_clock(bakeoff, double, stand_in):
    bakeoff.environment["STAND_IN_MIG"] = "1"

    outcome = bakeoff.run(double, "--device=cuda", backends=["scripted:accelerator=yes"]).agreed()

    assert outcome.record["gpus"][0]["memory_bytes"] == 8e9
    assert outcome.rows[0]["on_device"]["clock_mhz"]["value"] == 1200


@without_gpu
@pytest.mark.extended
def test_iree_compiles_for_an_h100(bakeoff, stand_in):
    (row,) = bakeoff.run(small_cnn(bakeoff.folder / "cnn.onnx"), "--device=cuda", backends=["iree"]).rows

    assert row["stage"] == "load" and "--iree-cuda-target=sm_" in row["facts"]["flags"], row["reason"]


def test_openvinos_calls_for_a_gpu_use_only_what_its_real_classes_have(tmp_path, double):
    script = f"""
        import sys, numpy as np, openvino as ov
        from unittest.mock import create_autospec
        sys.path.append("{ROOT}/backends/openvino")
        import remote
        from bakeoff.backend import InputSpec, Load, shipped_model

        load = Load("{double}", "cpu", "fp32", 1, {{}}, [InputSpec("x", "float32", (1, 4))], ["y"])
        model, x = shipped_model(remote.__file__, load), np.ones((1, 4), np.float32)
        model.core, context = (create_autospec(kind, instance=True) for kind in (ov.Core, ov.RemoteContext))
        model.core.get_default_context.return_value = context
        context.create_host_tensor.side_effect = ov.Tensor
        assert (remote.fetched(remote.placed_call(model, [x], "pinned")()[0]) == 2 * x).all()

        context.create_tensor.return_value = create_autospec(ov.RemoteTensor, instance=True)
        model.compiled.create_infer_request = lambda: create_autospec(ov.InferRequest, instance=True)
        fetched = remote.fetched(remote.placed_call(model, [x], "resident")()[0])
        assert (fetched.shape, fetched.dtype) == (x.shape, x.dtype)
    """
    run_script(script, tmp_path)


def test_what_torchinductor_lacks_is_named_with_its_remedy(tmp_path):
    script = """
        import sysconfig, pytest, torch.utils.cpp_extension
        from bakeoff.sdk import native
        from bakeoff.sdk.pytorch import inductor

        native.require_python_headers("Triton")
        torch.utils.cpp_extension.CUDA_HOME = None
        with pytest.raises(ImportError, match="CUDA toolkit"):
            inductor.require_cuda_toolkit()
        sysconfig.get_path = lambda *_: "nowhere"
        with pytest.raises(ImportError, match="python3-dev"):
            native.require_python_headers("Triton")
    """
    run_script(script, tmp_path)


def test_onnx_runtimes_own_errors_and_an_old_version_make_a_gpu_unavailable(tmp_path):
    script = f"""
        import sys, onnxruntime, pytest
        from onnxruntime.capi.onnxruntime_pybind11_state import EPFail
        sys.path.append("{ROOT}/backends/onnxruntime")
        import on_cuda

        def load():
            raise EPFail("CUDA failure 100: no CUDA-capable device is detected")
        with pytest.raises(ImportError, match="CUDA failure 100"):
            on_cuda.open_model("CPUExecutionProvider", load)
        del onnxruntime.preload_dlls
        with pytest.raises(ImportError, match="1.21 or later"):
            on_cuda.open_model("CPUExecutionProvider", load)
    """
    run_script(script, tmp_path)


def test_keep_float_is_not_promised_where_tensorrt_may_ignore_it(bakeoff):
    model, backend = small_cnn(bakeoff.folder / "cnn.onnx"), "onnxruntime:provider=tensorrt,keep-float=y"

    (row,) = bakeoff.run(model, "--device=cuda", "--precision=fp16", backends=[backend]).rows

    assert row["status"] == "unsupported" and "keep-float cannot hold" in row["reason"], row["reason"]


@without_gpu
def test_an_absent_device_is_unavailable_with_the_cause_and_the_cpu_still_runs(bakeoff):
    outcome = bakeoff.run(DIGITS, "--device=cpu,cuda,gpu,npu", "--precision=fp32,tf32,fp16")

    rows = {(row["backend"], row["device"], row["precision"]): row for row in outcome.rows}
    assert outcome.code == 1
    assert {row["device"] for row in outcome.rows if row["latency"]} == {"cpu"}
    assert ("openvino", "cuda", "fp32") not in rows
    assert rows["onnxruntime", "cpu", "tf32"]["status"] == "unsupported"
    for key, cause in {
        ("onnxruntime", "cuda", "tf32"): "no NVIDIA driver",
        ("onnxruntime", "cuda", "fp16"): "no NVIDIA driver",
        ("openvino", "gpu", "fp32"): "finds no GPU",
        ("openvino", "npu", "fp16"): "finds no NPU",
    }.items():
        assert rows[key]["status"] == "unavailable" and cause in rows[key]["reason"], rows[key]["reason"]
    assert "tensorrt was left out: not installed" in outcome.said


@without_gpu
@pytest.mark.extended
def test_pytorchs_backends_and_iree_need_a_gpu_too(bakeoff):
    code = "import torch\ndef build(): return torch.nn.Linear(4, 2), (torch.ones(1, 4),)"
    (bakeoff.folder / "model.py").write_text(code)
    backends = ["pytorch", "torchscript", "torch-compile", "aot-inductor", "iree", "torchscript:host=native"]

    outcome = bakeoff.run("model.py", "--device=cuda", backends=backends)

    assert outcome.column("status") == ["unavailable"] * 6
    assert ["no NVIDIA driver" in reason for reason in outcome.column("reason")] == [True] * 5 + [False]


@without_gpu
def test_a_runtime_that_was_built_without_cuda_is_named(bakeoff, double, stand_in):
    (row,) = bakeoff.run(double, "--device=cuda", backends=["onnxruntime"]).rows

    assert (row["status"], row["host"]) == ("unavailable", "python") and "onnxruntime-gpu" in row["reason"]


def test_an_option_of_one_device_needs_that_device(bakeoff, double):
    bakeoff.run(double, backends=["onnxruntime:provider=tensorrt"]).refused("provider", "--device cuda")


def test_onnx_runtimes_bound_calls_answer_for_the_inputs_that_were_bound_last(tmp_path, double):
    script = f"""
        import numpy as np, sys
        sys.path.append("{ROOT}/backends/onnxruntime")
        import on_cuda
        from bakeoff.backend import InputSpec, Load, shipped_model
        from bakeoff.sdk import cuda

        cuda.gpu_for("fp32")
        options = {{"optimize": "all", "call": "plain", "session.record_ep_graph_assignment_info": "1"}}
        load = Load("{double}", "cpu", "fp32", 1, options, [InputSpec("x", "float32", (1, 4))], ["y"])
        model = shipped_model(on_cuda.__file__, load)
        bound = on_cuda.Bound(model, "cpu")
        for x in np.arange(8, dtype=np.float32).reshape(2, 1, 4):
            assert (bound.pinned([x.copy()])()[0] == 2 * x).all()
            assert (bound.resident([x])().copy_outputs_to_cpu()[0] == 2 * x).all()
        assert on_cuda.assignment(model.session, "CPUExecutionProvider") == {{"notes": ""}}
        try:
            on_cuda.assignment(model.session, "CUDAExecutionProvider")
        except ImportError as error:
            assert "none of the model's operators" in str(error)
        else:
            sys.exit("a session on the CPU passed for one on the GPU")
    """
    run_script(script, tmp_path, LD_LIBRARY_PATH=str(ROOT / "build/dev/stand-ins"))


@pytest.fixture
def tensorrt(bakeoff, stand_in):
    site = Path(sysconfig.get_path("purelib", vars={"base": venv(bakeoff.folder / "venv")}))
    (site / "others.pth").write_text(sysconfig.get_path("purelib"))
    for entry in Path(sysconfig.get_path("purelib")).glob("numpy-*.dist-info"):
        (site / entry.name).symlink_to(entry)
    shutil.copy(ROOT / "tests/stand-ins/tensorrt.py", site)
    (site / "tensorrt-0.dist-info").mkdir()
    (site / "tensorrt-0.dist-info/METADATA").write_text("Name: tensorrt\nVersion: 0\n")
    return "tensorrt:python=venv/bin/python"


def test_tensorrts_files_hold_their_precision_and_agree_on_the_cpu(bakeoff, tensorrt):
    np.save(bakeoff.folder / "data.npy", normal(64, 3, 8, 8))
    flags = ["--precision=fp32,tf32,fp16,int8", "--data=data.npy", "--task=other"]

    outcome = bakeoff.run(small_cnn(bakeoff.folder / "cnn.onnx"), *flags, backends=[tensorrt]).agreed()

    assert [row["effective"] for row in outcome.rows] == [
        {"precision": precision, "device": "cuda", "threads": None}
        for precision in ("fp32", "tf32", "fp16", "int8")
    ]
    assert outcome.column("computed")[2:] == [
        f"1 of 1 convolution and 1 of 1 matrix product in {precision}" for precision in ("fp16", "int8")
    ]
    assert [row["agreement"]["outputs"][0]["limit"] for row in outcome.rows[:3]] == [1e-4, 5e-3, 1e-2]
    assert [row["agreement"]["outputs"][0]["relative_l2"] > 1e-5 for row in outcome.rows[:2]] == [False, True]
    assert all("build_s" in row["facts"] and row["on_device"]["pinned_s"] for row in outcome.rows)


def test_tensorrts_bundle_takes_any_batch_without_bakeoff(bakeoff, tensorrt, double, monkeypatch):
    ship(bakeoff, double, "--device=cuda", backend=tensorrt)
    monkeypatch.setenv("LD_LIBRARY_PATH", bakeoff.environment["LD_LIBRARY_PATH"])

    answer = evaluate(
        bakeoff.folder / "made", "Model()([np.eye(3, 4, dtype='f')])", bakeoff.folder / "venv/bin/python"
    )

    assert answer == [(2 * np.eye(3, 4)).tolist()]


def test_tensorrt_is_never_fed_doubles_as_floats(bakeoff, tensorrt):
    model = save(bakeoff.folder / "m.onnx", "(double[4] x) => (double[4] y) { y = Neg(x) }")

    (row,) = bakeoff.run(model, backends=[tensorrt]).rows

    assert row["status"] == "unsupported" and '"x" as float64' in row["reason"]


def test_tensorrt_finds_an_input_that_is_an_output_too(bakeoff, tensorrt):
    model = save(bakeoff.folder / "m.onnx", "(float[4] x) => (float[4] y, float[4] x) { y = Neg(x) }")

    assert bakeoff.run(model, backends=[tensorrt]).agreed().rows[0]["setup"]["route"] == ["tensorrt.build"]


@pytest.mark.empty_cache
def test_an_engine_is_cached_for_one_driver_and_keeps_to_its_batches(bakeoff, double, tensorrt):
    def run():
        return bakeoff.run(double, "--batch=2,9", backends=[tensorrt + ",batches=1-8"]).rows

    first, again = run(), run()
    bakeoff.environment["STAND_IN_DRIVER"] = "2.0"

    assert [rows[0]["setup"]["cached"] for rows in (first, again, run())] == [False, True, False]
    assert [row["status"] for row in first] == ["ok", "unsupported"]


@pytest.mark.extended
def test_vulkan_runs_on_mesas_driver_and_is_named_as_software(bakeoff):
    drivers = Path("/usr/share/vulkan/icd.d").glob("lvp_icd*")
    bakeoff.environment["VK_ICD_FILENAMES"] = os.pathsep.join(map(str, drivers))

    outcome = bakeoff.run(small_cnn(bakeoff.folder / "cnn.onnx"), "--device=vulkan").agreed()

    assert outcome.column("name") == ["iree fp32 vulkan (software)", "ncnn fp32 vulkan (software)"]
    assert all(row["effective"]["device"] == "software vulkan" for row in outcome.rows)
    assert all("llvmpipe" in row["on_device"]["hardware"] for row in outcome.rows)
    assert [bool(row["on_device"]["compute_s"]) for row in outcome.rows] == [True, False]
    assert "say nothing of any GPU" in outcome.said and "(software vulkan)" in outcome.said
