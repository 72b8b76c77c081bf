"""Compiles MLIR with iree-compile."""

import os
import shlex
import subprocess
import time

from iree.compiler.tools.binaries import find_tool

from bakeoff.backend import Made, Step
from bakeoff.sdk import cuda
from bakeoff.sdk.tools import run_tool

_TARGETS = {"cpu": "llvm-cpu", "cuda": "cuda", "vulkan": "vulkan-spirv"}
_TRIAL = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}"""
_CUDA_TARGETS = [121, 120, 110, 103, 100, 90, 89, 87, 86, 80, 75, 70, 60]


def _cuda_target(capability: tuple[int, int]) -> str:
    """Returns the newest that IREE knows. A module holds PTX, which a newer GPU's driver compiles."""
    own = 10 * capability[0] + capability[1]
    for number in sorted({own, *(older for older in _CUDA_TARGETS if older < own)}, reverse=True):
        flags = ["--iree-hal-target-backends=cuda", f"--iree-cuda-target=sm_{number}", "-o", os.devnull]
        trial = subprocess.run([find_tool("iree-compile"), "-", *flags], input=_TRIAL.encode(), check=False)
        if trial.returncode == 0:
            return f"sm_{number}"
    raise NotImplementedError(f"IREE compiles for no GPU as old as sm_{own}")


def convert(step: Step) -> Made:
    options = step.options
    target = _TARGETS[options["device"]] if options["target"] == "auto" else options["target"]
    flags = [f"--iree-hal-target-backends={target}", f"--iree-opt-level={options['optimize']}"]
    if target == "llvm-cpu":
        flags.append(f"--iree-llvmcpu-target-cpu={options['cpu']}")
    if target == "cuda" and "iree-cuda-target" not in options["flags"]:
        flags.append("--iree-cuda-target=" + _cuda_target(cuda.gpu().capability))
    flags.append("--iree-input-demote-f64-to-f32=false")  # Left alone, it narrows doubles.
    # A module is handed on, and its debugging records name the files that it came from.
    flags += ["--iree-vm-bytecode-module-strip-source-map", "--iree-hal-executable-debug-level=0"]
    flags += ["--iree-llvmcpu-debug-symbols=false"] * (target == "llvm-cpu")
    extra = shlex.split(options["flags"])
    # The compiler refuses a flag that comes twice.
    replaced = {flag.lstrip("-").partition("=")[0] for flag in extra}
    flags = [flag for flag in flags if flag.lstrip("-").partition("=")[0] not in replaced] + extra

    start = time.monotonic()
    run_tool(
        [find_tool("iree-compile"), step.source, *flags, "-o", "model.vmfb"],
        step.folder,
        unsupported="failed to legalize",
    )
    return Made(
        "model.vmfb", facts={"flags": shlex.join(flags), "compile_s": f"{time.monotonic() - start:.2f}"}
    )
