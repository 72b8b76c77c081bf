"""No output replaces anything but an earlier output, and none that is for sharing names a local path."""

import shutil
import stat
import subprocess

import numpy as np
import pytest
from driving import COMMAND, ROOT, TEST_BACKENDS
from graphs import doubler, normal
from pictures import photos, picture

import bakeoff as api

pytestmark = pytest.mark.quick

RECORD = ROOT / "tests/formats/1/record.json"
KINDS = ["json", "html", "markdown", "csv", "trace", "dl-benchmark-csv"]
OWN_FILES = {
    "json": '{"schema": 1, "name": "my settings"}',
    "html": "<!doctype html><title>mine</title><body>",
    "markdown": "### Notes\n\n**Mine**\n\n",
    "csv": "model,label\na,1\n",
    "trace": '{"traceEvents":[]}',
    "dl-benchmark-csv": "Status;Task type\n",
}


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_model_that_is_named_as_the_record_by_a_slip_is_kept(bakeoff, double):
    old = doubler(bakeoff.folder / "old.onnx")
    before = old.read_bytes()

    bakeoff("run", "--json", old, double).refused("--json", "old.onnx", "would be lost")

    assert old.read_bytes() == before


@pytest.mark.parametrize("kind", KINDS)
def test_only_an_earlier_output_of_the_same_kind_is_replaced_and_it_keeps_its_mode(bakeoff, kind):
    file, other = bakeoff.folder / "out", KINDS[KINDS.index(kind) - 1]
    file.write_text(OWN_FILES[kind])
    bakeoff("report", RECORD, f"--{kind}=out").refused("would be lost")
    assert file.read_text() == OWN_FILES[kind]

    file.write_text("")
    file.chmod(0o600)
    assert [bakeoff("report", RECORD, f"--{kind}=out").code for _ in range(2)] == [0, 0]
    assert mode_of(file) == 0o600
    bakeoff("report", RECORD, f"--{other}=out").refused("would be lost")


def test_a_comparison_is_replaced_but_not_once_the_user_has_added_to_it(bakeoff):
    arguments = ["compare", RECORD, RECORD, "--markdown=a.md"]
    assert [bakeoff(*arguments).code for _ in range(2)] == [0, 0]
    with (bakeoff.folder / "a.md").open("a") as file:
        file.write("What I make of it.\n\n")

    bakeoff(*arguments).refused("would be lost")


def test_a_jobs_summary_and_a_redirected_stdout_are_added_to(bakeoff):
    summary = bakeoff.folder / "step_summary_1"
    summary.write_text("# The build\n")
    bakeoff.environment["GITHUB_STEP_SUMMARY"] = str(summary)

    assert bakeoff("report", RECORD, "--markdown", summary).code == 0
    with summary.open("a") as file:
        subprocess.run([COMMAND, "report", RECORD, "--csv=/dev/stdout"], stdout=file, check=True)

    assert summary.read_text().startswith("# The build\n### ") and "\nmodel,on,cpu" in summary.read_text()


def test_python_saves_over_a_record_and_nothing_else(tmp_path, double):
    record = api.load(RECORD)
    record.save(tmp_path / "a.json")
    record.save(tmp_path / "a.json")

    with pytest.raises(FileExistsError):
        record.save(double)


def test_prep_replaces_its_own_tensors_and_previews_but_no_data_and_no_photo(bakeoff):
    picture().save(bakeoff.folder / "a.png")
    picture().save(bakeoff.folder / "b.png")
    np.save(bakeoff.folder / "x.npy", normal(4))

    for taken in ("b.png", "x.npy"):
        bakeoff("prep", "a.png", "--out", taken).refused(taken, "would be lost")
    assert [bakeoff("prep", "a.png", "--out=t.npy", "--out=t.png").code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("name", ["records.txt", "report.html", "one.key", "one.json", "one.previous"])
def test_a_suite_keeps_a_users_file_whatever_else_is_in_its_folder(bakeoff, name):
    (bakeoff.folder / "out").mkdir()
    (bakeoff.folder / "out/records.txt").write_text("")
    (bakeoff.folder / "out" / name).write_text("mine.json\n")

    bakeoff("suite", RECORD.with_name("suite.toml"), "--out=out").refused(name, "would be lost")

    assert (bakeoff.folder / "out" / name).read_text() == "mine.json\n"


def test_no_report_for_sharing_names_a_local_path(bakeoff):
    home = bakeoff.folder / "jo ann_b & co"
    for version in ("old", "new"):
        (home / version).mkdir(parents=True)
        doubler(home / version / "m.onnx")
    np.save(home / "x.npy", normal(8, 4))
    backends = ["scripted", f"scripted:fault=throw,marker={home}/launches"]
    outcome = bakeoff.run(
        home / "old/m.onnx", home / "new/m.onnx", "--data", home / "x.npy", backends=backends
    )
    assert str(bakeoff.cache) in outcome.stdout
    shutil.copy(bakeoff.record, home / "old/record.json")

    for command in (["report", bakeoff.record], ["compare", bakeoff.record, home / "old/record.json"]):
        for kind in KINDS[1:]:
            text = bakeoff(*command, f"--{kind}=-").stdout
            assert "new/m.onnx" in text and "jo ann" not in text and "pytest" not in text, kind


@pytest.mark.empty_cache
def test_the_cache_is_the_users_alone(bakeoff, double):
    (bakeoff.cache / "artifacts").mkdir(parents=True)
    bakeoff.run(double, backends=["hosted", "scripted:fault=throw"])

    assert list(bakeoff.cache.glob("artifacts/*")) and list(bakeoff.cache.glob("logs/*"))
    assert {mode_of(folder) for folder in [bakeoff.cache, *bakeoff.cache.iterdir()]} == {0o700}


@pytest.mark.empty_cache
def test_a_cache_in_a_folder_with_other_uses_leaves_that_folders_mode_alone(bakeoff, double):
    photos(bakeoff.cache / "holiday", 1)
    bakeoff.cache.chmod(0o755)
    bakeoff.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)

    bakeoff.run(double, backends=["hosted"]).agreed()

    assert (mode_of(bakeoff.cache), mode_of(bakeoff.cache / "artifacts")) == (0o755, 0o700)
