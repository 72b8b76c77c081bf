"""`bakeoff tune`, its bundles and `bakeoff verify`. The scripted backend's waits make the gaps certain."""

import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import onnx
import pytest
from driving import SETTLED_ONNX_RUNTIME, TEST_BACKENDS, Bakeoff, eventually
from graphs import doubler, graph, normal, save

import bakeoff as package

SLOW = "--backend=scripted:sleep_ms=4"


def start(bakeoff, *arguments, out="bundle"):
    if any("scripted" in str(argument) for argument in arguments):
        bakeoff.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)
    return bakeoff.start("tune", *arguments, f"--out={out}", "--effort=quick")


def tune(bakeoff, *arguments, **options):
    return bakeoff.finish(start(bakeoff, *arguments, **options))


def winner(folder):
    record = json.loads((folder / "record.json").read_bytes())
    return record["results"][record["tuning"]["winner"]], record["tuning"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    bakeoff = Bakeoff(tmp_path_factory.mktemp("tuned"))
    outcome = tune(bakeoff, doubler(bakeoff.folder / "double.onnx"), SLOW, "--threads=1")
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    return bakeoff.folder / "bundle", outcome


@pytest.fixture
def bundle(made, bakeoff):
    bakeoff.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)
    return shutil.copytree(made[0], bakeoff.folder / "moved here")


def test_the_knob_that_helps_is_shipped_and_the_one_that_cheats_is_not(made, bakeoff):
    folder, outcome = made
    row, tuning = winner(folder)

    assert row["options"]["shortcut"] == "yes"
    assert [trial["rejection"][:8] for trial in tuning["trials"] if "cheat" in trial["name"]] == ["mismatch"]
    assert "shortcut=yes" in outcome.stdout.partition("bought")[2]
    assert bakeoff("report", "--recompute", folder / "record.json").code == 0


def test_verify_passes_a_moved_bundle_and_says_how_the_machine_differs(bundle, bakeoff, tmp_path):
    outcome = bakeoff("verify", bundle)
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert "like those that it was tuned on" in outcome.stdout and "Verified" in outcome.stdout

    (tmp_path / "root/proc").mkdir(parents=True)
    (tmp_path / "root/proc/cpuinfo").write_text("model name\t: Another CPU\n")
    bakeoff.environment["BAKEOFF_SYSTEM_ROOT"] = str(tmp_path / "root")
    outcome = bakeoff("verify", bundle)
    assert outcome.code == 0 and "CPU: Another CPU here" in outcome.stdout


@pytest.mark.parametrize(
    "name", ["model/double.onnx", "settings.json", "reference/0/output_0.npy", "bundle.json"]
)
def test_verify_names_a_damaged_file(bundle, bakeoff, name):
    (bundle / name).write_bytes((bundle / name).read_bytes()[:-3])
    outcome = bakeoff("verify", bundle)

    assert outcome.code == 1 and "damaged" in outcome.stderr and name in outcome.stderr


def test_verify_fails_where_the_runtime_gives_other_answers(bundle, bakeoff, tmp_path):
    other = tmp_path / "backends/scripted"
    shutil.copytree(TEST_BACKENDS / "scripted", other)
    (other / "adapter.so").unlink()
    source = (other / "adapter.cpp").read_text().replace("2 * input[i]", "2.01F * input[i]")
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{package.get_include()}", "-o", other / "adapter.so"]
    subprocess.run(["c++", *flags, "-xc++", "-"], input=source, text=True, check=True)
    bakeoff.environment["BAKEOFF_BACKENDS"] = str(other.parent)
    outcome = bakeoff("verify", bundle)

    assert outcome.code == 1 and "Not verified: mismatch" in outcome.stdout


def test_verify_refuses_what_is_no_bundle_or_a_newer_one(bundle, bakeoff):
    bakeoff("verify", ".").refused("not a bundle")
    (bundle / "bundle.json").write_text('{"format": 99}')
    bakeoff("verify", bundle).refused("upgrade bakeoff")


def test_the_program_fails_on_other_answers(bundle):
    np.save(bundle / "reference/1/output_0.npy", 1.01 * np.load(bundle / "reference/1/output_0.npy"))
    result = subprocess.run([sys.executable, bundle / "run.py"], capture_output=True, text=True, check=False)

    assert result.returncode == 1 and "output 0 of call 1" in result.stderr


def test_only_an_untouched_bundle_is_replaced(bundle, bakeoff, double):
    (bundle / "notes.txt").write_text("mine")
    tune(bakeoff, double, SLOW, out=bundle).refused("notes.txt", "would be lost")
    (bundle / "notes.txt").rename(bundle / "run.py")
    tune(bakeoff, double, SLOW, out=bundle).refused("an edited run.py")
    tune(bakeoff, double, SLOW, out=double).refused("it is a file")
    tune(bakeoff, double, SLOW, out="/proc").refused("mount point")
    assert (bundle / "run.py").read_text() == "mine"

    (bundle / "run.py").unlink()
    assert (
        tune(bakeoff, double, "--backend=scripted:placebo=0,shortcut=no", "--threads=1", out=bundle).code == 0
    )
    assert winner(bundle)[0]["options"]["shortcut"] == "no"
    assert not list(bakeoff.folder.glob(".bakeoff-*"))


def test_a_limit_that_nothing_meets_writes_nothing(bakeoff, double):
    outcome = tune(bakeoff, double, SLOW + ",shortcut=no,placebo=0", "--threads=1", "--max-latency=1ms")

    assert (
        outcome.code == 1 and "Nothing to ship" in outcome.stdout and "over --max-latency" in outcome.stdout
    )
    assert not (bakeoff.folder / "bundle").exists()


def test_a_time_limit_that_is_too_short_for_any_search_still_ships_the_default(bakeoff, double):
    outcome = tune(bakeoff, double, "--backend=onnxruntime:route=prepare", "--time-limit=0.2")

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert winner(bakeoff.folder / "bundle")[1]["winner"] == 0


def test_answers_that_prove_nothing_are_not_shipped(bakeoff, tmp_path):
    save(tmp_path / "zero.onnx", "(float[1, 4] x) => (float[1, 4] y) { y = Sub(x, x) }")
    outcome = tune(bakeoff, "zero.onnx", "--backend=onnxruntime", "--host=native")

    assert outcome.code == 3 and not (tmp_path / "bundle").exists()


def test_an_interrupted_search_goes_on_where_it_was(bakeoff, double):
    process = start(bakeoff, double, SLOW, "--threads=1")
    assert eventually(lambda: list(bakeoff.cache.glob("tuning/*/*.key")))
    process.send_signal(signal.SIGINT)
    outcome = bakeoff.finish(process)
    assert outcome.code == 130 and "the same command goes on" in outcome.stderr
    assert not (bakeoff.folder / "bundle").exists()

    assert tune(bakeoff, double, SLOW, "--threads=1").code == 0
    assert winner(bakeoff.folder / "bundle")[1]["resumed_races"] >= 1
    assert not list(bakeoff.cache.glob("tuning/*"))


def test_a_search_starts_afresh_once_the_class_names_have_changed(bakeoff, double):
    samples = normal(60, 4)
    np.save(bakeoff.folder / "x.npy", samples)
    np.save(bakeoff.folder / "y.npy", samples.argmax(1))
    (bakeoff.folder / "names.txt").write_text("a\nb\nc\nd\n")
    flags = [SLOW, "--threads=1", "--data=x.npy", "--labels=y.npy", "--class-names=names.txt"]
    process = start(bakeoff, double, *flags)
    assert eventually(lambda: list(bakeoff.cache.glob("tuning/*/*.key")))
    process.send_signal(signal.SIGINT)
    bakeoff.finish(process)
    (bakeoff.folder / "names.txt").write_text("d\nc\nb\na\n")
    assert tune(bakeoff, double, *flags).code == 0
    assert winner(bakeoff.folder / "bundle")[1]["resumed_races"] == 0


def test_for_throughput_the_batch_and_the_calls_at_once_are_chosen(bakeoff, double):
    flags = [SLOW + ",shortcut=no,placebo=0", "--threads=4", "--concurrency=1,4", "--goal=throughput"]
    outcome = tune(bakeoff, double, *flags)
    assert outcome.code == 0, outcome.stdout + outcome.stderr

    row, _ = winner(bakeoff.folder / "bundle")
    assert (row["batch"], row["concurrency"]) == (64, 4)
    assert np.load(bakeoff.folder / "bundle/reference/0/input_0.npy").shape == (64, 4)


def test_each_workload_gets_a_bundle_of_its_own_with_the_weights_files(bakeoff, tmp_path):
    model = graph("(float[1, seq, 16] x) => (float[1, seq, 32] y) { y = MatMul(x, w) }", w=normal(16, 32))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    flags = [
        "--backend=openvino:ENABLE_CPU_PINNING=NO,ENABLE_HYPER_THREADING=NO",
        "--host=native",
        "--threads=1",
    ]
    outcome = tune(bakeoff, "m.onnx", "--dim=seq=2,5", *flags)
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    (tmp_path / "w.bin").unlink()
    shutil.rmtree(bakeoff.cache)

    assert np.load(tmp_path / "bundle/seq-5/reference/0/input_0.npy").shape == (1, 5, 16)
    assert bakeoff("verify", "bundle").stdout.count("Verified") == 2
    assert bakeoff("verify", "bundle/seq-2").code == 0


def test_int8_is_shipped_under_a_limit_on_size_and_only_if_real_samples_vouch_for_it(bakeoff, tmp_path):
    onnx.save(
        graph("(float[N, 128] x) => (float[N, 128] y) { y = MatMul(x, w) }", w=normal(128, 128)),
        tmp_path / "m.onnx",
    )
    np.save(tmp_path / "x.npy", normal(200, 128))
    flags = [
        "m.onnx",
        SETTLED_ONNX_RUNTIME,
        "--host=native",
        "--precision=int8",
        "--max-file-size=40kB",
    ]
    flags += ["--task=other", "--threads=1"]
    outcome = tune(bakeoff, *flags, "--data=x.npy")
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert winner(tmp_path / "bundle")[0]["precision"] == "int8"
    assert "over --max-file-size" in outcome.stdout

    outcome = tune(bakeoff, *flags, out="other")
    assert outcome.code == 1 and "for speed only" in outcome.stdout


def test_python_tunes_too_and_strings_are_shipped(tmp_path, monkeypatch):
    monkeypatch.setenv("BAKEOFF_CACHE", str(tmp_path / "cache"))
    text = "(string[2] w, float[2] x) => (string[2] v, float[2] y) { v = Identity(w) y = Add(x, x) }"
    record = package.tune(
        save(tmp_path / "m.onnx", text), out=tmp_path / "out", backend="onnxruntime", threads=1,
        host="native", input={"w": np.array(["naïve", "b"])}, effort="quick", keep_samples=True, quiet=True,
    )  # fmt: skip

    assert record.shipped.backend == "onnxruntime"
    assert np.load(tmp_path / "out/reference/0/output_0.npy").tolist() == ["naïve".encode(), b"b"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["double.onnx"], "takes one source"),
        (["--backend=pytorch"], "cannot be tuned"),
        (["--backend=ncnn", "--host=native"], "has no native host"),
        (["--batch=1,2", "--json=r.json"], "--json takes one workload"),
        (["--max-file-size=big"], "takes a size"),
        (["--backend=onnxruntime", "--precision=bf16"], "runs bf16 on cpu"),
        (["--backend=onnxruntime:call=bound,host=native"], "needs host=python"),
    ],
)
def test_a_wrong_call_is_refused(bakeoff, double, flags, words):
    tune(bakeoff, double, *flags).refused(words)
