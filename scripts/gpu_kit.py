"""Packs bakeoff's wheel and gpu-kit/ into one archive: gpu_kit.py WHEEL ARCHIVE [PYTHON VERSION].

The other machine has its own Python and packages. A few small ones go along, and IREE's modules.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx
from iree.compiler.tools.binaries import find_tool
from onnx.reference import ReferenceEvaluator

ROOT = Path(__file__).resolve().parent.parent
MOST_BYTES = 25_000_000
# PyTorch brings none of these. A snapshot needs the first, and IREE's runtime the second.
BROUGHT = ["cloudpickle", "ml-dtypes", "iree-base-runtime"]
# The module for CUDA holds PTX, which the driver of any later GPU compiles.
IREE_TARGETS = {
    "cuda": ["--iree-hal-target-backends=cuda", "--iree-cuda-target=sm_75"],
    "cpu": ["--iree-hal-target-backends=llvm-cpu", "--iree-llvmcpu-target-cpu=generic"],
}


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


def add_packages(folder: Path, wheel: Path, python: str) -> None:
    pinned = [f"{name}=={version(name)}" for name in BROUGHT]
    place = [f"--target={folder}", f"--python={sys.executable}", f"--python-version={python}"]
    uv = [sys.executable, "-m", "uv", "--system-certs", "--quiet"]
    run(*uv, "pip", "install", "--no-deps", "--link-mode=copy", *place, wheel, *pinned)
    # IREE's programs and its build for profiling take most of its size.
    for path in [folder / "bin", *folder.glob("iree/_runtime_libs_tracy")]:
        shutil.rmtree(path)
    for program in folder.glob("iree/_runtime_libs/iree-*"):
        program.unlink()


def add_iree_modules(folder: Path) -> None:
    """The expected outputs come from ONNX's own evaluator."""
    random = np.random.default_rng(0)
    x, weights = (random.standard_normal(shape, np.float32) for shape in ((64, 128), (128, 128)))
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17]>
        main (float[64, 128] x) => (float[64, 128] y) { product = MatMul(x, w) y = Relu(product) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    (vectors := folder / "vectors").mkdir(parents=True)
    (y,) = ReferenceEvaluator(model).run(None, {"x": x})
    for name, array in {"input_0.pb": x, "output_0.pb": y}.items():
        onnx.save_tensor(onnx.numpy_helper.from_array(np.asarray(array)), vectors / name)
    with tempfile.TemporaryDirectory() as work:
        onnx.save(model, f"{work}/model.onnx")
        importer = [sys.executable, "-m", "iree.compiler.tools.import_onnx"]
        run(*importer, f"{work}/model.onnx", "-o", f"{work}/model.mlir")
        for device, flags in IREE_TARGETS.items():
            run(find_tool("iree-compile"), f"{work}/model.mlir", *flags, "-o", folder / f"{device}.vmfb")


def main(wheel: str, archive: str, python: str = "3.12") -> None:
    with tempfile.TemporaryDirectory() as work:
        kit = Path(work, "bakeoff-gpu-kit")
        shutil.copytree(ROOT / "gpu-kit", kit, ignore=shutil.ignore_patterns("__pycache__"))
        (kit / "examples").mkdir()
        for example in ROOT.glob("examples/race/gpu_*.py"):
            shutil.copy(example, kit / "examples")
        add_packages(kit / "packages", Path(wheel), python)
        add_iree_modules(kit / "iree")
        with tarfile.open(archive, "w:gz") as packed:
            packed.add(kit, kit.name)
    if (size := Path(archive).stat().st_size) > MOST_BYTES:
        sys.exit(f"{archive} has {size / 1e6:.1f} MB, and the limit is {MOST_BYTES / 1e6:.0f} MB")
    print(f"wrote {archive}, {size / 1e6:.1f} MB")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
