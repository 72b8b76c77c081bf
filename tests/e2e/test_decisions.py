"""The report, the exit status, the page, the bundle and Python all follow one stored decision."""

import csv
import html
import json

import onnx
import pytest
from driving import ROOT
from graphs import graph, normal

import bakeoff as api

pytestmark = pytest.mark.quick


def printed(decision):
    return " ".join([decision["text"], *(caveat["text"] for caveat in decision["caveats"])])


def test_every_report_prints_the_stored_decision(bakeoff, double):
    backends = ["scripted:sleep_ms=4", "scripted"]
    outcome = bakeoff.run(double, "--batch=1,2", "--html=a.html", "--csv=a.csv", backends=backends).agreed()

    decisions = outcome.record["decisions"]
    assert [(each["workload"], each["ship"]) for each in decisions] == [(0, 1), (1, 3), (None, 1)]
    assert outcome.said.endswith(" ".join(map(printed, decisions)))
    assert decisions[0]["text"] in html.unescape((bakeoff.folder / "a.html").read_text())
    with (bakeoff.folder / "a.csv").open() as file:
        assert [row["ship"] for row in csv.DictReader(file)] == ["", "yes", "", "yes"]
    assert [(row.batch, row.options) for row in api.load(bakeoff.record).winners] == [(1, {}), (2, {})]


def test_a_faster_row_that_was_not_verified_is_no_winner(bakeoff):
    model = graph("(float[1, 64] x) => (float[1, 64] y) { y = MatMul(x, w) }", w=normal(64, 64))
    onnx.save(model, bakeoff.folder / "m.onnx")
    record = bakeoff.run("m.onnx", "--precision=fp32,int8", backends=["onnxruntime"]).record
    for row, time_ns in zip(record["results"], (2000, 1000), strict=True):
        for piece in row["slices"]:
            piece |= {"samples_ns": [time_ns], "group": 1}
    bakeoff.record.write_text(json.dumps(record))

    outcome = bakeoff("report", bakeoff.record, "--recompute", "--json=again.json")

    again = api.load(bakeoff.folder / "again.json")
    assert [row.rank for row in again.results] == ["slower", "best"], outcome.stdout
    assert [row.precision for row in again.winners] == ["fp32"]
    assert [caveat.kind for caveat in again.decisions[0].caveats] == ["faster_unverified"]


def test_recomputing_notices_a_decision_that_was_edited(bakeoff, double):
    record = bakeoff.run(double, backends=["scripted:sleep_ms=4", "scripted"]).record
    record["decisions"][0]["ship"] = 0
    bakeoff.record.write_text(json.dumps(record))

    outcome = bakeoff("report", bakeoff.record, "--recompute")

    assert outcome.code == 1 and "stored decision does not follow" in outcome.said


@pytest.mark.parametrize(
    ("part", "figure"), [("latency", "p90_s"), ("latency", "mean_s"), ("versus_best", "value")]
)
def test_recomputing_notices_any_figure_that_was_edited(bakeoff, double, part, figure):
    record = bakeoff.run(double, backends=["scripted:sleep_ms=1", "scripted"]).record
    record["results"][0][part][figure] = 7.0
    bakeoff.record.write_text(json.dumps(record))

    outcome = bakeoff("report", bakeoff.record, "--recompute")

    assert outcome.code == 1 and "do not follow from its samples" in outcome.said


@pytest.mark.parametrize(
    ("name", "shipped"),
    [("records/labels.json", ["onnxruntime fp32"]), ("records/race.json", ["by_sum", "by_sum"])],
)
def test_a_stored_record_gains_its_decisions(name, shipped):
    assert [row.name for row in api.load(ROOT / "tests/formats/1" / name).winners] == shipped


def test_a_stored_tunings_decision_names_the_row_that_its_bundle_holds():
    record = api.load(ROOT / "tests/formats/1/bundle/record.json")

    assert record.winners == [record.shipped]
