"""--on, against a real sshd and a real Slurm on loopback."""

import json
import os
import shutil
import signal
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import servers
from detecting import Scene
from driving import COMMAND, DIGITS, ROOT, SETTLED_ONNX_RUNTIME, TEST_BACKENDS, Bakeoff, eventually, lines_in
from graphs import normal, small_cnn
from lowering import lopsided
from PIL import Image

pytestmark = pytest.mark.extended
(LIBRARY,) = Path(find_spec("onnxruntime").origin).parent.glob("capi/libonnxruntime.so*")


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    with servers.sshd(tmp_path_factory.mktemp("sshd")) as folder:
        yield folder


@pytest.fixture
def board(bakeoff, ssh):
    """A machine with ONNX Runtime's library and no Python, whose shell talks and whose paths need quoting."""
    far = Bakeoff(bakeoff.folder / "it's $far")
    variables = f"PATH=/none BAKEOFF_BACKENDS={TEST_BACKENDS} BAKEOFF_ONNXRUNTIME_LIBRARY={LIBRARY}"
    driver = ROOT / "build/dev/lib/bakeoff/bin/bakeoff"
    far.program = servers.script(
        far.folder / "bakeoff",
        f'echo Welcome\nexec env -i {variables} BAKEOFF_CACHE="${{0%/*}}/cache" {driver} "$@"',
    )
    bakeoff.environment["PATH"] = f"{ssh}:{os.environ['PATH']}"
    return far


def test_a_board_without_python_races_what_was_converted_here_and_is_sent_it_once(bakeoff, board):
    (bakeoff.folder / "model.py").write_text(
        "import torch\ndef build(): return torch.nn.Linear(4, 3), (torch.ones(1, 4),)"
    )

    def run():
        return bakeoff.run(
            "model.py", f"--on=ssh://pi{board.program}", "--batch=1,2", backends=["onnxruntime"]
        )

    first, again = run().agreed(), run().agreed()

    assert (first.column("backend"), first.record["on"]) == (["onnxruntime"] * 2, "pi")
    assert first.rows[0]["setup"]["route"] == ["pytorch.onnx"]
    assert first.record["workloads"][0]["reference"] == "pytorch on the sending machine"
    assert "sending 0 of" in again.stderr and "sending 0 of" not in first.stderr


def test_int8_is_calibrated_here_and_scored_there_against_this_machines_reference(bakeoff, board):
    np.save(bakeoff.folder / "data.npy", normal(80, 3, 8, 8))
    np.save(bakeoff.folder / "labels.npy", np.arange(80) % 10)
    flags = [
        small_cnn(bakeoff.folder / "cnn.onnx"),
        "--data=data.npy",
        "--labels=labels.npy",
        "--precision=fp32,int8",
    ]

    here = bakeoff.run(*flags, backends=["onnxruntime"])
    there = bakeoff.run(*flags, f"--on=ssh://pi{board.program}", backends=["onnxruntime"])

    for outcome in (here, there):
        for row in outcome.rows:
            del row["accuracy"]["wall_s"], row["accuracy"]["inference_s"]
    assert there.rows[1]["accuracy"]["samples"] == 60
    assert [there.column(key) for key in ("accuracy", "computed", "status")] == [
        here.column(key) for key in ("accuracy", "computed", "status")
    ]


def test_a_tuning_is_repaired_here_and_raced_on_a_board_without_python(bakeoff, board):
    flags = [lopsided(bakeoff.folder, channels=1024), "--precision=int8", "--data=x.npy", "--task=other"]
    flags += [
        f"{SETTLED_ONNX_RUNTIME},quantize=static",
        "--max-file-size=120kB",
        "--threads=1",
        "--effort=quick",
    ]

    outcome = bakeoff("tune", *flags, "--out=bundle", f"--on=ssh://pi{board.program}")

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    record = json.loads((bakeoff.folder / "bundle/record.json").read_bytes())
    row = record["results"][record["tuning"]["winner"]]
    assert (record["on"], row["host"], row["options"]["passes"]) == ("pi", "native", "equalise+round+ranges")
    assert row["agreement"]["outputs"][0]["task"]["samples"] == 200
    assert "racing" not in outcome.stderr.replace("pi: racing", "").partition("writing the bundle")[0]
    there = subprocess.run(
        [board.program, "verify", bakeoff.folder / "bundle"], capture_output=True, text=True
    )
    assert there.returncode == 0, there.stdout + there.stderr


@pytest.mark.parametrize("data", [[], ["--data=photos"]])
def test_a_photo_classifier_is_tuned_for_the_board_and_its_bundle_names_no_folder(bakeoff, board, data):
    (bakeoff.folder / "photos").mkdir()
    for number in range(20):
        Image.new("L", (28, 28), 10 * number).save(bakeoff.folder / f"photos/{number}.png")
    (bakeoff.folder / "photos/private.png").write_text("This is no photo.")
    (bakeoff.folder / "names.txt").write_text("".join(f"digit {number}\n" for number in range(10)))
    flags = [
        SETTLED_ONNX_RUNTIME,
        "--scale=1/255",
        "--class-names=names.txt",
        "--threads=1",
        "--effort=quick",
    ]

    outcome = bakeoff("tune", DIGITS, *flags, *data, "--out=bundle", f"--on=ssh://pi{board.program}")

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert "digit 7" in (bakeoff.folder / "bundle/task.json").read_text()
    record = (bakeoff.folder / "bundle/record.json").read_text()
    assert "$far" not in record and "private" not in record


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--on=ssh://pi,ssh://desk"], 2, "tuned for one machine"),
        (["--on=ssh://gone"], 1, "cannot tune on gone"),
        (["--on=ssh://pi{}", "--backend=openvino"], 2, "installed on both machines"),
    ],
)
def test_a_tuning_that_the_board_cannot_race_is_refused(bakeoff, board, flags, code, words):
    outcome = bakeoff("tune", DIGITS, "--out=bundle", *(flag.format(board.program) for flag in flags))

    assert outcome.code == code and words in outcome.stderr, outcome.stderr
    assert not (bakeoff.folder / "bundle").exists()


@pytest.mark.parametrize("labels", ["photos", "sorted"])
def test_only_what_is_read_is_sent_and_the_far_cache_is_private(bakeoff, board, labels):
    shutil.copy(DIGITS, bakeoff.folder / "m.onnx")
    for number in range(20):
        name = f"{number % 10}/{number}.png"
        for folder in ("photos", "sorted"):
            (bakeoff.folder / folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (28, 28), 10 * number).save(bakeoff.folder / "photos" / name)
        (bakeoff.folder / "sorted" / name).write_text("SECRET")
    for name in ("photos/.env", "photos/3/0 notes.txt", "config.json", "tokenizer.json", "elsewhere"):
        (bakeoff.folder / name).write_text('{"token": "SECRET"}')
    (bakeoff.folder / "photos/link").symlink_to(bakeoff.folder / "elsewhere")
    flags = ["--data=photos", f"--labels={labels}", "--scale=1/255", f"--on=ssh://pi{board.program}"]

    outcome = bakeoff.run("m.onnx", *flags, backends=["onnxruntime"])

    assert outcome.rows[0]["accuracy"]["samples"] == 20, outcome.stdout
    received = list(board.cache.glob("received/*"))
    assert len(received) > 20 and not [file for file in received if b"SECRET" in file.read_bytes()]
    assert (board.cache / "received").stat().st_mode & 0o077 == 0


def test_a_detector_is_decoded_and_scored_there(bakeoff, board):
    scene = Scene(bakeoff.folder)
    flags = [
        "--data=photos",
        "--preset=raw",
        "--fit=letterbox",
        scene.save_coco(),
        f"--on=ssh://pi{board.program}",
    ]

    row = bakeoff.run(scene.model("yolov8"), *flags, backends=["onnxruntime"]).agreed().rows[0]

    assert row["accuracy"]["value"] == pytest.approx(scene.expected()[0]) and "postprocess" in row["stages"]
    assert row["accuracy"]["change"]["value"]["value"] == 0


def test_a_pipeline_script_keeps_its_name_there(bakeoff, board):
    servers.script(
        board.program, f'exec env BAKEOFF_CACHE="${{0%/*}}/cache" "{COMMAND}" "$@"'
    )  # With Python.
    (bakeoff.folder / "photos").mkdir()
    for shade in range(3):
        Image.new("L", (28, 28), 100 * shade).save(bakeoff.folder / f"photos/{shade}.png")
    shutil.copy(ROOT / "python/bakeoff/pipelines/pillow.py", bakeoff.folder / "mine.py")
    flags = ["--data=photos", "--pipeline=bakeoff,mine.py", f"--on=ssh://pi{board.program}"]

    assert bakeoff.run(DIGITS, *flags, backends=["onnxruntime"]).column("pipeline") == ["bakeoff", "mine.py"]


def test_photos_are_decoded_there_and_the_machines_are_compared_by_stage(bakeoff, board):
    (bakeoff.folder / "photos").mkdir()
    for seed in range(3):
        pixels = np.random.default_rng(seed).integers(256, size=(20, 30, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(bakeoff.folder / f"photos/{seed}.jpg")

    outcome = bakeoff.run(
        DIGITS, "--data=photos", f"--on=local,ssh://pi{board.program}", backends=["onnxruntime"]
    )

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert json.loads((bakeoff.folder / "record.pi.json").read_bytes())["results"][0]["stages"]["decode"]
    assert "local against pi" in outcome.stdout and "other inputs" not in outcome.stdout


def test_a_wrong_answer_there_is_caught_without_a_reference_there(bakeoff, board, double):
    outcome = bakeoff.run(double, f"--on=ssh://pi{board.program}", backends=["scripted:fault=wrong"])

    assert (outcome.code, outcome.column("status")) == (1, ["mismatch"])


def test_a_machine_that_cannot_be_used_costs_only_its_own_rows(bakeoff, board, double):
    machines = f"ssh://gone,ssh://stranger,ssh://desk/no/bakeoff,ssh://pi{board.program}"

    outcome = bakeoff.run(double, f"--on={machines}", backends=["onnxruntime"])

    rows = {
        path.name.split(".")[1]: json.loads(path.read_bytes())["results"][0]
        for path in bakeoff.folder.glob("record.*.json")
    }
    assert (outcome.code, rows["pi"]["status"]) == (1, "ok")
    for name, cause in {
        "gone": "refused",
        "stranger": "Host key verification failed",
        "desk": "install bakeoff there",
    }.items():
        assert rows[name]["status"] == "unavailable" and cause in rows[name]["reason"]


def test_a_hosts_own_remote_command_does_not_get_in_the_way(bakeoff, board, double):
    bakeoff.run(double, f"--on=ssh://desk{board.program}", backends=["onnxruntime"]).agreed()


@pytest.mark.parametrize(
    ("address", "read"),
    [
        ("[::1]:2222", {"hostname ::1", "port 2222"}),
        ("me@corp.com@gate", {"user me@corp.com", "hostname gate"}),
    ],
)
def test_ssh_reads_each_address_as_it_was_meant(bakeoff, double, address, read):
    # With -G, ssh prints its settings and connects to nothing.
    servers.script(bakeoff.folder / "bin/ssh", f'{shutil.which("ssh")} -F /dev/null -G "$@" >"$0.read"')
    bakeoff.environment["PATH"] = f"{bakeoff.folder}/bin:{os.environ['PATH']}"

    bakeoff.run(double, f"--on=ssh://{address}")

    assert read | {"connecttimeout 30"} <= set((bakeoff.folder / "bin/ssh.read").read_text().splitlines())


def test_a_machine_that_stays_silent_is_given_up(bakeoff, board, double):
    servers.script(board.program, "exec cat >/dev/null")

    outcome = bakeoff.run(double, f"--on=ssh://pi{board.program}", "--timeout=2")

    assert outcome.code == 1 and "did not answer within 2.00 s" in outcome.rows[0]["reason"]


def test_a_suite_on_two_machines_has_a_folder_for_each(bakeoff, board, double):
    (bakeoff.folder / "s.toml").write_text('[[model]]\nsource = "double.onnx"\nbackend = "onnxruntime"')

    outcome = bakeoff(
        "suite", "s.toml", "--effort=quick", "--out=out/", f"--on=local,ssh://pi{board.program}"
    )

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert len(bakeoff("report", "out", "--csv=-").stdout.splitlines()) == 3
    assert bakeoff("compare", "out/local", "out/pi").code == 0
    bakeoff("compare", "out", "out").refused("several machines", "out/local")


@pytest.mark.parametrize("victim", ["here", "there"])
def test_when_one_side_goes_the_other_ends_cleanly(bakeoff, board, double, victim):
    marker = bakeoff.folder / "launches"
    process = bakeoff.start_run(
        double, f"--on=ssh://pi{board.program}", backends=[f"scripted:fault=hang,marker={marker}"]
    )
    assert eventually(lambda: lines_in(marker) > 0)

    if victim == "here":
        process.send_signal(signal.SIGINT)
    else:
        driver = Path(f"/proc/{int(marker.read_text())}/stat").read_text().rpartition(") ")[2].split()[1]
        os.kill(int(driver), signal.SIGKILL)
    outcome = bakeoff.finish(process)

    assert outcome.code == (130 if victim == "here" else 1)
    assert victim == "here" or "connection was lost" in outcome.rows[0]["reason"]
    assert eventually(lambda: board.left_nothing() and bakeoff.left_nothing())


@pytest.mark.parametrize(
    "place",
    [
        "pi",
        "ssh://-oProxyCommand=x",
        "ssh://a b",
        "ssh://",
        "ssh://me:secret@pi",
        "ssh://pi:0",
        "ssh://::1",
        "slurm",
    ],
)
def test_a_wrong_machine_is_refused(bakeoff, double, place):
    bakeoff.run(double, f"--on={place}").refused("--on")


@pytest.fixture(scope="module")
def cluster():
    with servers.slurm() as variables:
        yield variables


@pytest.mark.xdist_group("slurm")
def test_a_suite_runs_as_exclusive_jobs(bakeoff, double, cluster):
    bakeoff.environment |= cluster
    (bakeoff.folder / "s.toml").write_text("""
        effort = "quick"
        backend = "onnxruntime"
        model = [{name = "it's 100%j", source = "double.onnx"}, {name = "lost", source = "none.onnx"}]
    """)

    bakeoff.environment["SQUEUE_NAMES"] = "another"
    outcome = bakeoff("suite", "s.toml", "--on=slurm", "--out=a %j b")
    del bakeoff.environment["SQUEUE_NAMES"]

    rows = {
        record["name"]: record["results"][0]
        for record in map(json.loads, map(Path.read_bytes, bakeoff.folder.glob("a %j b/*.json")))
    }
    assert (outcome.code, rows["it's 100%j"]["status"]) == (1, "ok"), outcome.stdout + outcome.stderr
    assert "none.onnx" in rows["lost"]["reason"]
    jobs = subprocess.check_output(
        ["squeue", "-h", "--states=all", "-o%j %h %C"], env=bakeoff.environment, text=True
    )
    assert "bakeoff-lost NO 2" in jobs


@pytest.mark.xdist_group("slurm")
def test_ctrl_c_cancels_the_running_and_the_waiting_jobs(bakeoff, double, cluster):
    bakeoff.environment |= cluster | {"BAKEOFF_BACKENDS": str(TEST_BACKENDS)}
    marker = bakeoff.folder / "launches"
    (bakeoff.folder / "s.toml").write_text(
        f'source = "double.onnx"\nbackend = "scripted:fault=hang,marker={marker}"\n' + "[[model]]\n" * 3
    )
    process = bakeoff.start("suite", "s.toml", "--on=slurm")
    assert eventually(lambda: lines_in(marker) > 0)

    process.send_signal(signal.SIGINT)

    assert bakeoff.finish(process).code == 130
    assert eventually(lambda: not subprocess.check_output(["squeue", "-h"], env=bakeoff.environment))
    assert lines_in(marker) == 1


def test_a_job_on_another_cluster_is_followed_there_and_has_all_its_nodes_memory(bakeoff, double):
    for name, answer in {"sbatch": "echo '7;far'", "squeue": ""}.items():
        servers.script(bakeoff.folder / "bin" / name, f'echo "$@" >"$0.asked"\n{answer}')
    bakeoff.environment["PATH"] = f"{bakeoff.folder}/bin:{os.environ['PATH']}"
    (bakeoff.folder / "s.toml").write_text('[[model]]\nsource = "double.onnx"')

    bakeoff("suite", "s.toml", "--on=slurm")

    assert "--mem=0" in (bakeoff.folder / "bin/sbatch.asked").read_text().split()
    assert "--clusters=far" in (bakeoff.folder / "bin/squeue.asked").read_text().split()
