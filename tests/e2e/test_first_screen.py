"""What a run prints without --verbose, and the command that it suggests."""

import re
import shlex

import numpy as np
import pytest
from driving import DIGITS, SETTLED_ONNX_RUNTIME
from graphs import doubler


@pytest.fixture
def brief(bakeoff):
    bakeoff.verbose = False
    return bakeoff


def suggestion(outcome):
    """Returns the arguments of the command at the end, as a shell would split them."""
    command = outcome.stdout[outcome.stdout.rindex("\n  bakeoff ") :]
    return shlex.split(command.replace("\\\n", ""))[1:]


def widest(outcome):
    """Of the lines before the suggested command, whose paths cannot be broken."""
    return max(map(len, outcome.stdout.partition("\n  bakeoff ")[0].splitlines()))


def test_two_runtimes_at_two_precisions_fit_one_screen_and_verbose_has_the_rest(brief, tmp_path):
    (tmp_path / "digits.onnx").write_bytes(DIGITS.read_bytes())
    np.save(tmp_path / "digits.npy", np.random.default_rng(0).random((400, 1, 28, 28), np.float32))

    outcome = brief.run(
        "digits.onnx",
        "--data=digits.npy",
        "--precision=fp32,int8",
        "--threads=1",
        backends=["onnxruntime", "openvino"],
    )

    assert widest(outcome) <= 80
    assert len(re.findall(r"^  (onnxruntime|openvino) +(fp32|int8) ", outcome.stdout, re.MULTILINE)) == 4
    # Warnings depend on the machine. Each begins with a mark, and its further lines are indented.
    report = outcome.stdout.partition("\nTo ")[0]
    assert len(re.sub(r"^[!?✗·] .*\n(  .*\n)*", "", report, flags=re.MULTILINE).splitlines()) <= 14
    assert outcome.record["decisions"][-1]["text"] in outcome.said
    whole = brief("report", brief.record, "--verbose").stdout
    assert "first call" in whole and "first call" not in outcome.stdout


def test_a_sweep_has_a_line_for_each_candidate_and_a_column_for_each_workload(brief, double):
    outcome = brief.run(double, "--batch=1,2,4", backends=["scripted", "scripted:sleep_ms=3"]).agreed()

    assert re.search(r"^  backend +batch 1 +batch 2 +batch 4$", outcome.stdout, re.MULTILINE)
    assert re.search(r"^  scripted( +[\d.]+ [nµm]s){3}$", outcome.stdout, re.MULTILINE)
    assert re.search(r"^  scripted:sleep_ms=3( +(≥?[\d.]+×|slower)){3}$", outcome.stdout, re.MULTILINE)
    assert "Ship scripted: it is the fastest, or level with it, in every workload." in outcome.said


def test_the_suggested_tuning_works_as_it_is_typed(brief, tmp_path):
    doubler(tmp_path / "Ann's model.onnx")

    outcome = brief.run(
        "Ann's model.onnx", "--threads=1", SETTLED_ONNX_RUNTIME, backends=["scripted:fault=throw"]
    )

    arguments = suggestion(outcome)
    assert arguments[:2] == ["tune", "Ann's model.onnx"] and "scripted" not in str(arguments)
    tuned = brief(*arguments, "--effort=quick")
    assert tuned.code == 0, tuned.stdout + tuned.stderr
    assert (tmp_path / arguments[-1] / "settings.json").exists()


def test_a_wrong_row_is_named_and_the_suggestion_explains_it(brief, double):
    outcome = brief.run(double.name, "--batch=2,4", backends=["scripted", "scripted:fault=wrong"])

    assert outcome.code == 1 and "✗ scripted:fault=wrong" in outcome.stdout and widest(outcome) <= 80
    arguments = suggestion(outcome)
    assert arguments == [
        "explain",
        double.name,
        "--backend",
        "scripted:fault=wrong",
        "--batch",
        "2",
        "--effort",
        "quick",
    ]
    assert "scripted:fault=wrong" in brief(*arguments).stdout


def test_a_gate_ends_with_its_own_verdict(brief, double):
    outcome = brief.run(double, "--max-slowdown=5%", backends=["scripted", "scripted:sleep_ms=3"])

    assert outcome.code == 1 and "\n  bakeoff " not in outcome.stdout
    assert re.search(r"\nThe gate fails", outcome.stdout)
