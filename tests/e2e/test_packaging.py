"""The ways to install bakeoff other than ./dev."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from driving import DIGITS, ROOT, venv
from pictures import picture
from shipping import photo_answer, photo_model, printed

pytestmark = [pytest.mark.extended, pytest.mark.xdist_group("packaging")]
# The dev preset's compiler and flags, so that ccache has the objects.
BUILDING = os.environ | {"CXX": "c++", "SKBUILD_CMAKE_DEFINE": "BAKEOFF_WERROR=ON"}


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def check_out(copy):
    """A repository of the files that git knows or would add."""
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


def install(folder, python, *packages):
    call(python, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "--constraint", ROOT / "constraints.txt", *packages, env=BUILDING)
    return folder / "bin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The programs of an environment into which pip installed bakeoff from git. The checkout is gone."""
    folder = tmp_path_factory.mktemp("installed")
    checkout = check_out(folder / "a checkout")
    programs = install(folder / "venv", sys.executable, f"git+{checkout.as_uri()}", "onnxruntime", "onnx")
    shutil.rmtree(checkout)
    return programs


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """It is built from the sdist."""
    checkout = check_out(tmp_path_factory.mktemp("wheel") / "a checkout")
    call(checkout / "dev", "wheel", env=BUILDING)
    (file,) = checkout.glob("dist/*manylinux*.whl")
    return file


@pytest.mark.parametrize(
    "python", [sys.executable, ROOT / "build/python3.13/bin/python"], ids=["own", "3.13"]
)
def test_the_wheel_brings_its_libraries_and_runs_both_hosts(wheel, python, tmp_path):
    programs = install(tmp_path / "my venv", python, wheel, "onnxruntime")
    flags = ["--backend=onnxruntime", "--backend=onnxruntime:host=python", "--effort=quick", "--json=-"]

    said = call(programs / "bakeoff", "run", DIGITS, *flags, env={"BAKEOFF_CACHE": str(tmp_path / "cache")})

    assert [row["agreement"]["verdict"] for row in json.loads(said)["results"]] == ["pass", "pass"]
    linked = call("ldd", *tmp_path.glob("my venv/lib/*/site-packages/bakeoff/bin/*"))
    from_the_system = set(re.findall(r"lib([\w+]+)\.so\S* => (?!.*bakeoff\.libs)", linked))
    assert "c" in from_the_system and from_the_system <= {"c", "m", "z", "gcc_s", "stdc++"}

    # The wheel's libraries have names of their own, so the bundle can only find those that it carries.
    flags = [*photo_model(tmp_path), "--backend=onnxruntime", "--effort=quick", "--out=made"]
    call(programs / "bakeoff", "run", *flags, cwd=tmp_path, env={"BAKEOFF_CACHE": str(tmp_path / "cache")})
    picture().save(photo := tmp_path / "photo.png")
    assert printed(programs / "python", tmp_path / "made/predict.py", photo) == [photo_answer(picture())]


def test_the_gpu_kit_runs_by_itself_and_goes_on_past_a_failure(wheel, tmp_path):
    version = "{}.{}".format(*sys.version_info)
    call(sys.executable, ROOT / "scripts/gpu_kit.py", wheel, tmp_path / "kit.tar.gz", version)
    call("tar", "xzf", "kit.tar.gz", cwd=tmp_path)
    (tmp_path / "bakeoff-gpu-kit/examples/gpu_broken.py").write_text("syntax error")
    python = venv(tmp_path / "theirs", "numpy") / "bin/python"
    command = [python, "bakeoff-gpu-kit/run.py", "--device=cpu", "race/gpu_broken", "iree", "tensorrt/fp32"]

    result = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True, check=False)

    paths = json.loads(gzip.decompress((tmp_path / "gpu-kit.json.gz").read_bytes()))["paths"]
    outcomes = {path["name"]: path["outcome"] for path in paths}
    assert outcomes == {"race/gpu_broken": "failed", "iree": "ok", "tensorrt/fp32": "skipped"}, result.stdout
    assert result.returncode == 1 and [len(path["records"]) for path in paths if path["name"] == "iree"] == [
        1
    ]


def test_the_skeletons_build_and_run_against_the_installed_package(installed, double, tmp_path):
    backends = shutil.copytree(ROOT / "examples/backends", tmp_path / "mine")
    include = call(installed / "python", "-c", "import bakeoff; print(bakeoff.get_include(), end='')")
    call(
        "c++",
        "-std=c++17",
        "-O2",
        "-shared",
        "-fPIC",
        f"-I{include}",
        "adapter.cpp",
        "-o",
        "adapter.so",
        cwd=backends / "native-skeleton",
    )
    environment = {"BAKEOFF_CACHE": str(tmp_path / "cache"), "BAKEOFF_BACKENDS": str(backends)}

    flags = ["--backend=native-skeleton", "--backend=python-skeleton", "--effort=quick", "--json=-"]
    rows = json.loads(call(installed / "bakeoff", "run", double, *flags, env=environment))["results"]
    assert [(row["host"], row["agreement"]["verdict"]) for row in rows] == [
        ("native", "pass"),
        ("python", "pass"),
    ]


def test_pip_installs_from_git_a_command_that_works_without_the_checkout(installed, tmp_path):
    environment = {"BAKEOFF_CACHE": str(tmp_path / "cache")}

    report = call(installed / "bakeoff", "run", DIGITS, "--effort=quick", cwd=tmp_path, env=environment)
    assert "Ship onnxruntime" in report
    assert report.endswith("bakeoff doctor\n")
    script = f"import bakeoff, bakeoff._host; print(bakeoff.run({str(DIGITS)!r}, effort='quick').winners)"
    assert "best" in call(installed / "python", "-c", script, cwd=tmp_path, env=environment)


def test_plain_cmake_builds_a_driver_that_runs_without_python(tmp_path):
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
    assert "Ship onnxruntime" in report
