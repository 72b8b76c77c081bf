"""Every outcome is a row, and nothing that one candidate does ends the run."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("backend", "status", "stage", "reason"),
    [
        ("scripted:fault=wrong", "mismatch", "check", "off by up to 0.5"),
        ("scripted:fault=nan", "mismatch", "check", "NaN"),
        ("scripted:fault=wrong,after=20", "mismatch", "recheck", "right at first"),
        ("scripted:fault=overwrite", "mismatch", "recheck", "overwrite its inputs"),
        ("scripted:fault=throw,after=-1", "failed", "load", "in two lines"),
        ("scripted:fault=crash", "crashed", "check", "SIGSEGV"),
        ("scripted:fault=crash,after=20", "crashed", "warm-up", "SIGSEGV"),
        ("scripted:fault=crash,sleep_ms=310,after=4", "crashed", "race", "SIGSEGV"),
        ("scripted:fault=exit", "crashed", "check", "status 7: giving up"),
        ("scripted:fault=babble", "failed", "check", "stray bytes"),
        ("hosted:fault=raise", "failed", "check", "ZeroDivisionError"),
        ("hosted:fault=missing", "unavailable", "load", "imaginary"),
        ("hosted:convert=raise", "failed", "convert", "cannot convert this"),
        ("hosted:convert=crash", "crashed", "convert", "SIGSEGV"),
        ("scripted:fault=unsupported,after=-1", "unsupported", "load", "no such operator"),
    ],
)
def test_a_fault_is_a_row_with_stage_reason_and_log(bakeoff, double, backend, status, stage, reason):
    outcome = bakeoff.run(double, backends=[backend, "onnxruntime"])

    bad, good = outcome.rows
    assert (outcome.code, bad["status"], bad["rank"]) == (1, status, None)
    assert bad["stage"] == stage
    assert reason in bad["reason"]
    assert reason in Path(bad["log"]).read_text(errors="replace")
    assert (good["status"], good["rank"]) == ("ok", "best")
    assert reason in outcome.stdout
    assert "\x1b" not in outcome.stdout
    assert bakeoff.left_nothing()


@pytest.mark.empty_cache
def test_a_hanging_call_and_a_hanging_conversion_time_out(bakeoff, double):
    backends = ["scripted:fault=hang", "hosted:convert=hang", "scripted"]
    outcome = bakeoff.run(double, "--timeout=5", "--convert-timeout=1", backends=backends)

    assert outcome.column("status") == ["timeout", "timeout", "ok"]
    assert outcome.column("stage") == ["check", "convert", ""]
    assert bakeoff.left_nothing()


def test_a_runtime_that_prints_or_forks_disturbs_nothing(bakeoff, double):
    outcome = bakeoff.run(double, backends=["scripted:fault=noisy", "scripted:fault=fork"]).agreed()

    assert "garbage" not in outcome.stdout + outcome.stderr
    assert bakeoff.left_nothing()


def test_a_missing_runtime_is_a_note_unless_it_was_asked_for(bakeoff, double):
    bakeoff.environment["BAKEOFF_OPENVINO_LIBRARY"] = "absent.so"

    assert "openvino was left out" in bakeoff.run(double).agreed().stdout
    asked = bakeoff.run(double, backends=["onnxruntime", "openvino"])
    assert (asked.code, asked.column("status")) == (1, ["ok", "unavailable"])


def test_without_the_reference_a_lone_runtime_cannot_vouch_for_itself(bakeoff, double):
    bakeoff.environment["BAKEOFF_ONNXRUNTIME_LIBRARY"] = "absent.so"

    assert bakeoff.run(double).code == 3
    assert "stands in" in bakeoff.run(double, backends=["openvino", "scripted"]).agreed().stdout
