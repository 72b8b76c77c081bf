"""The cross-builds, under qemu-user. Their times mean nothing."""

import json
import os
import shlex
import subprocess
import sys
import tarfile

import pytest
from driving import DIGITS, ROOT
from pictures import opened, picture
from servers import script
from shipping import photo_answer, photo_model, printed, ship

pytestmark = pytest.mark.extended
TRIPLETS = {"aarch64": "aarch64-linux-gnu", "armhf": "arm-linux-gnueabihf"}
PROCESSOR = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""


def call(*command, **options):
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, (result.stdout + result.stderr)[-5000:]
    return result.stdout


@pytest.fixture(
    scope="module", params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in TRIPLETS]
)
def board(request):
    call(
        sys.executable,
        "scripts/board.py",
        request.param,
        "-DBAKEOFF_TESTS=ON",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O0",
    )
    return request.param


@pytest.fixture
def emulator(board, tmp_path):
    """With a Raspberry Pi 4's /proc/cpuinfo, since ONNX Runtime crashes on that of another architecture."""
    root = tmp_path / "root"
    (root / "proc").mkdir(parents=True)
    (root / "proc/cpuinfo").write_text("".join(map(PROCESSOR.format, range(os.cpu_count()))))
    (root / "lib").symlink_to(f"/usr/{TRIPLETS[board]}/lib")
    return [f"/usr/bin/qemu-{TRIPLETS[board].partition('-')[0]}", "-L", str(root)]


@pytest.fixture
def program(board, emulator, tmp_path):
    """The archive's driver. The kernel cannot start another architecture's worker, so a script does."""
    with tarfile.open(ROOT / f"build/bakeoff-{board}.tar.gz") as archive:
        archive.extractall(tmp_path / "board")
    folder = tmp_path / "board/lib/bakeoff/bin"
    worker = (folder / "bakeoff-worker").rename(folder / "worker")
    script(folder / "bakeoff-worker", f'exec {shlex.join([*emulator, str(worker)])} "$@"')
    return [*emulator, folder / "bakeoff"]


def arm_onnxruntime(tmp_path):
    platform = [
        "--only-binary=:all:",
        "--platform=manylinux_2_28_aarch64",
        "--constraint=constraints.txt",
        "--no-deps",
    ]
    call(sys.executable, "-m", "pip", "install", *platform, f"--target={tmp_path}/wheel", "onnxruntime")
    return next(tmp_path.glob("wheel/onnxruntime/capi/libonnxruntime.so*"))


def test_the_cpp_tests_pass(board, emulator):
    libraries = ROOT / f"build/sysroots/{TRIPLETS[board]}/usr/lib/{TRIPLETS[board]}"
    emulator += ["-E", f"LD_LIBRARY_PATH={libraries}", "-E", f"GCONV_PATH={libraries}/gconv"]

    said = call(
        *emulator, ROOT / f"build/{board}/tests/unit_tests", "--gtest_brief=1", "--gtest_filter=-*Simulated*"
    )

    assert "PASSED" in said


def test_the_archive_runs_by_itself(board, program, tmp_path):
    environment = {"PATH": os.environ["PATH"], "BAKEOFF_CACHE": str(tmp_path / "cache")}
    assert "Conv" in call(*program, "inspect", DIGITS, env=environment)
    if board == "armhf":  # ONNX Runtime publishes no build for it.
        return
    environment["BAKEOFF_ONNXRUNTIME_LIBRARY"] = arm_onnxruntime(tmp_path)
    flags = [DIGITS, "--backend=onnxruntime", "--threads=1", "--effort=quick"]

    there = json.loads(call(*program, "run", *flags, "--json=-", env=environment))

    assert (there["machine"]["architecture"], there["results"][0]["agreement"]["verdict"]) == (
        "aarch64",
        "pass",
    )
    here = json.loads(
        call(
            ROOT / ".venv/bin/bakeoff",
            "run",
            *flags,
            "--json=-",
            env=environment | {"BAKEOFF_ONNXRUNTIME_LIBRARY": ""},
        )
    )
    assert there["results"][0]["sketch"][0] == pytest.approx(here["results"][0]["sketch"][0], abs=1e-4)


def test_a_photo_bundle_builds_for_the_board_and_answers_there(board, emulator, bakeoff, tmp_path):
    if board == "armhf":
        pytest.skip("ONNX Runtime publishes no build for it")
    ship(bakeoff, *photo_model(tmp_path))
    picture(120, 90).save(photo := tmp_path / "photo.jpg")
    toolchain = ["--toolchain", ROOT / "cmake/board.cmake", f"-DBAKEOFF_TRIPLET={TRIPLETS[board]}"]
    flags = [f"-DRUNTIME_LIBRARY={arm_onnxruntime(tmp_path)}", "-DCMAKE_CXX_FLAGS_RELEASE=-O0"]

    call("cmake", "-GNinja", *toolchain, *flags, "-S", tmp_path / "made", "-B", tmp_path / "build")
    call("cmake", "--build", tmp_path / "build", "--target", "predict")

    emulator += ["-E", f"LD_LIBRARY_PATH={ROOT}/build/sysroots/{TRIPLETS[board]}/usr/lib/{TRIPLETS[board]}"]
    assert printed(*emulator, tmp_path / "build/predict", tmp_path / "made", photo) == [
        photo_answer(opened(photo))
    ]
