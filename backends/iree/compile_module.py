"""Compiles MLIR with iree-compile."""

import shlex
import time

from iree.compiler.tools.binaries import find_tool

from bakeoff.backend import Made, Step
from bakeoff.sources import cuda
from bakeoff.sources.tools import run_tool

_TARGETS = {"cpu": "llvm-cpu", "cuda": "cuda", "vulkan": "vulkan-spirv"}


def convert(step: Step) -> Made:
    options = step.options
    target = _TARGETS[options["device"]] if options["target"] == "auto" else options["target"]
    flags = [f"--iree-hal-target-backends={target}", f"--iree-opt-level={options['optimize']}"]
    if target == "llvm-cpu":
        flags.append(f"--iree-llvmcpu-target-cpu={options['cpu']}")
    if target == "cuda" and "iree-cuda-target" not in options["flags"]:
        flags.append("--iree-cuda-target=sm_{}{}".format(*cuda.gpu().capability))
    flags.append("--iree-input-demote-f64-to-f32=false")  # Left alone, it narrows doubles.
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
