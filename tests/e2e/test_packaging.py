"""The ways to install bakeoff other than ./dev."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from driving import DIGITS, ROOT

pytestmark = [pytest.mark.extended, pytest.mark.xdist_group("packaging")]


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def checkout(tmp_path):
    """A repository of the files that git knows or would add."""
    copy = tmp_path / "a checkout"
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    call("git", "init", "--quiet", cwd=copy)
    call("git", "add", ".", cwd=copy)
    call(
        "git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "Test", cwd=copy
    )
    return copy


def test_pip_installs_from_git_a_command_that_works_without_the_checkout(checkout, tmp_path):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    pip = [tmp_path / "venv/bin/pip", "install", "--constraint", ROOT / "constraints.txt"]
    call(*pip, f"git+{checkout.as_uri()}", "onnxruntime")
    shutil.rmtree(checkout)
    environment = {"BAKEOFF_CACHE": str(tmp_path / "cache")}

    report = call(
        tmp_path / "venv/bin/bakeoff", "run", DIGITS, "--effort=quick", cwd=tmp_path, env=environment
    )
    assert "onnxruntime is the only candidate" in report
    assert "pip install openvino" in report
    script = f"import bakeoff, bakeoff._host; print(bakeoff.run({str(DIGITS)!r}, effort='quick').winners)"
    assert "best" in call(tmp_path / "venv/bin/python", "-c", script, cwd=tmp_path, env=environment)


def test_plain_cmake_builds_a_driver_that_runs_without_python(tmp_path):
    # The dev preset's flags, so that ccache has the objects.
    build = ROOT / "build/plain"
    call(
        "cmake",
        "--preset=dev",
        "-B",
        build,
        "-DBAKEOFF_TESTS=OFF",
        "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON",
        cwd=ROOT,
    )
    call("cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0))))
    call("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    (library,) = Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.so*")
    environment = {"BAKEOFF_CACHE": str(tmp_path / "cache"), "BAKEOFF_ONNXRUNTIME_LIBRARY": str(library)}

    assert "none found" in call(tmp_path / "prefix/bin/bakeoff", "doctor", env=environment)
    report = call(tmp_path / "prefix/bin/bakeoff", "run", DIGITS, "--effort=quick", env=environment)
    assert "onnxruntime is the only candidate that ran and agreed" in report
