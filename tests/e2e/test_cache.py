"""Conversions are cached by content."""

import re

import onnx
import pytest
from driving import eventually, lines_in
from graphs import graph

pytestmark = pytest.mark.empty_cache


@pytest.fixture
def convert(bakeoff, double, tmp_path):
    """Runs, and returns how many conversions there have been so far."""

    def run(*flags, source=double):
        bakeoff.run(source, *flags, backends=[f"hosted:marker={tmp_path / 'steps'}"]).agreed()
        return lines_in(tmp_path / "steps")

    return run


def test_a_step_runs_once_for_all_rows_and_later_runs(convert, double, tmp_path):
    assert convert("--batch=1,2", "--threads=1,2") == 1
    assert convert(source=double.rename(tmp_path / "moved.onnx")) == 1


def test_new_content_at_the_same_path_is_converted_again(convert, double):
    convert()
    onnx.save(graph("(float[N, 4] x) => (float[N, 4] y) { y = Sum(x, x) }"), double)
    assert convert() == 2


def test_a_damaged_entry_is_made_again(convert, bakeoff):
    convert()
    (artifact,) = bakeoff.cache.glob("artifacts/*/model.bin")
    artifact.write_bytes(b"")
    assert convert() == 2


def test_pruning_keeps_what_was_used_last_and_what_is_not_ours(convert, bakeoff, tmp_path):
    other = tmp_path / "other.onnx"
    onnx.save(graph("(float[N, 4] x) => (float[N, 4] y) { y = Sum(x, x) }"), other)
    assert [convert(), convert(source=other), convert()] == [1, 2, 2]
    (bakeoff.cache / "artifacts/mine.txt").write_text("mine")
    size = sum(path.stat().st_size for path in bakeoff.cache.glob("artifacts/*/*"))
    assert re.search(r"conversions +2 ", bakeoff("cache").stdout)

    assert re.search(r"conversions +1 ", bakeoff("cache", f"--max-size={size - 1}").stdout)

    assert [convert(), convert(source=other)] == [2, 3]
    assert "holds 0 B" in bakeoff("cache", "--max-size=0").stdout
    assert [path.name for path in bakeoff.cache.glob("artifacts/*")] == ["mine.txt"]
    bakeoff("cache", "--max-size=lots").refused("--max-size")


def test_nothing_is_pruned_from_under_a_run(bakeoff, double, tmp_path):
    marker = tmp_path / "launches"
    driver = bakeoff.start_run(double, backends=["hosted", f"scripted:fault=hang,marker={marker}"])
    assert eventually(marker.exists)

    outcome = bakeoff("cache", "--max-size=0")

    driver.terminate()
    bakeoff.finish(driver)
    assert outcome.code == 1 and "a run is using" in outcome.stderr
    assert list(bakeoff.cache.glob("artifacts/*"))


def test_a_fallback_route_is_taken_and_disclosed(bakeoff, double):
    outcome = bakeoff.run(double, backends=["hosted:convert=first-route-raises"]).agreed()

    assert outcome.rows[0]["setup"]["route"] == ["hosted.second"]
    assert "cannot convert this" in outcome.stdout


def test_runs_that_share_a_cache_do_not_disturb_each_other(bakeoff, double):
    drivers = [bakeoff.start_run(double, backends=["hosted"]) for _ in range(3)]

    assert [bakeoff.finish(driver).code for driver in drivers] == [0, 0, 0]
    assert len(list(bakeoff.cache.glob("artifacts/*"))) == 1


def test_a_route_that_leaves_a_wrong_model_gives_way_to_the_next(bakeoff, double):
    (row,) = bakeoff.run(double, backends=["hosted:convert=first-route-spoils"]).agreed().rows

    assert row["setup"]["route"] == ["hosted.second"]
    assert "was wrong after its first conversion, so it took the route hosted.second" in row["notes"][0]


def test_when_every_route_is_wrong_the_first_is_timed_and_cannot_win(bakeoff, double):
    outcome = bakeoff.run(double, backends=["hosted:convert=spoil"])

    (row,) = outcome.rows
    assert (outcome.code, row["status"], row["rank"], row["setup"]["route"]) == (
        1,
        "mismatch",
        None,
        ["hosted.first"],
    )
    assert row["latency"]["median_s"] > 0
    assert "another route" in row["notes"][-1]
