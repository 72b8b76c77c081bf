"""A study's table and plots, for a paper."""

import csv
import json
import re
from xml.etree import ElementTree

import pytest
from driving import TEST_BACKENDS, Bakeoff
from graphs import doubler

ODD = "50%_of <b> & $x"
SUITE = f"""
effort = "quick"
backend = ["scripted", "scripted:sleep_ms=2"]
[[model]]
name = "plain"
source = "double.onnx"
[[model]]
name = "{ODD}"
source = "double.onnx"
backend = ["scripted", "scripted:fault=throw"]
"""
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    command = Bakeoff(tmp_path_factory.mktemp("study"))
    command.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)
    doubler(command.folder / "double.onnx")
    (command.folder / "suite.toml").write_text(SUITE)
    outcome = command("suite", "suite.toml", "--out=results", "--table=table.csv", "--plots=plots")
    assert outcome.code == 1, outcome.stdout + outcome.stderr
    return command


def test_the_table_has_models_by_runtimes_with_intervals_around_the_records_medians(study):
    lines = {
        line["model"]: line for line in csv.DictReader((study.folder / "table.csv").read_text().splitlines())
    }

    assert list(lines) == ["plain", ODD]
    for row in json.loads((study.folder / "results/plain.json").read_bytes())["results"]:
        name = row["name"].split()[0]
        low, value, high = (float(lines["plain"][f"{name}, {part}"]) for part in ("low", "s", "high"))
        assert low < value == row["latency"]["median_s"] < high
    statuses = [
        [cell for heading, cell in line.items() if heading.endswith("status")] for line in lines.values()
    ]
    assert statuses == [["ship", "ok", ""], ["ship", "", "failed"]]


def test_markdown_and_latex_keep_names_as_text_and_replace_only_their_own_kind(study):
    for _ in range(2):
        assert study("report", "results", "--table=table.tex").code == 0
    latex = (study.folder / "table.tex").read_text()
    markdown = study("report", "results", "--table=-").stdout

    assert r"50\%\_of \textless{}b\textgreater{} \& \$x & \textbf{" in latex
    assert {len(re.findall(r"(?<!\\)&", line)) for line in latex.splitlines() if line.endswith("\\\\")} == {3}
    assert r"| 50%\_of \<b\> \& \$x | **" in markdown and "95% interval" in markdown
    (study.folder / "paper.tex").write_text("\\documentclass{article}\n" + latex)
    study("report", "results", "--table=paper.tex").refused("would be lost")
    study("report", "results", "--table=table.docx").refused(".md, .csv or .tex")


def test_each_plot_is_an_svg_file_that_stands_alone(study):
    files = {path.name: ElementTree.parse(path).getroot() for path in (study.folder / "plots").iterdir()}

    assert {"study-times.svg", "plain-memory.svg", "plain-slices_in_order.svg"} <= set(files)
    assert {"plain", ODD, "scripted:sleep_ms=2"} <= {
        text.text for text in files["study-times.svg"].iter(SVG + "text")
    }
    for root in files.values():
        tags = {element.tag.removeprefix(SVG) for element in root.iter()}
        assert root.tag == SVG + "svg" and not tags & {"div", "span", "script", "foreignObject"}


def test_plots_replace_earlier_plots_and_no_other_file(study):
    assert (
        study("report", "results", "--plots=again").code
        == study("report", "results", "--plots=again/").code
        == 0
    )
    (own := study.folder / "again/study-times.svg").write_text("<svg>my own drawing</svg>")

    outcome = study("report", "results", "--plots=again")

    assert outcome.code == 2 and "would be lost" in outcome.stderr
    assert own.read_text() == "<svg>my own drawing</svg>"
    study("report", "results", "--plots=suite.toml").refused("is a file")
    study("report", "results", "--plots=none/plots").refused("cannot write")


def test_two_runs_of_one_model_each_keep_their_own_column(study):
    outcome = study("report", "results/plain.json", "results/plain.json", "--table=-")

    headings = outcome.stdout.splitlines()[0].strip("| ").split(" | ")[1:]
    assert [heading.endswith(", run 2") for heading in headings] == [False, False, True, True]
