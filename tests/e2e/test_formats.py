"""What users have stored opens in every later version. The files in tests/formats never change."""

import json
import shutil

import pytest
from driving import ROOT, SCHEMA, record_schema, validate

import bakeoff as api

pytestmark = pytest.mark.quick

FORMATS = sorted((ROOT / "tests/formats").glob("[0-9]*"))
RECORDS = sorted([*ROOT.glob("tests/formats/**/record.json"), *ROOT.glob("tests/formats/*/records/*.json")])


@pytest.mark.parametrize("file", RECORDS, ids=lambda path: str(path.relative_to(ROOT / "tests/formats")))
def test_a_stored_record_opens_and_its_verdict_still_follows(bakeoff, file):
    """tests/unit/stored_test.cpp shows that no field is lost on the way."""
    record = json.loads(file.read_bytes())

    outcome = bakeoff("report", file, "--recompute", "--html=page.html")

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    assert all((row["function"] or row["backend"]) in outcome.stdout for row in record["results"])
    assert [row.peak_bytes for row in api.load(file).results] == [
        row["peak_bytes"] for row in record["results"]
    ]
    validate(record)


@pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)
def test_a_stored_bundle_verifies(bakeoff, stored):
    outcome = bakeoff("verify", stored / "bundle")

    assert outcome.code == 0, outcome.stdout + outcome.stderr


def test_a_stored_bundle_predicts(bakeoff):
    outcome = bakeoff("predict", FORMATS[1] / "bundle", "good good bad", "--json")

    assert json.loads(outcome.stdout)["predictions"][0]["name"] == "POSITIVE", outcome.stderr


def test_stored_settings_and_suites_run(bakeoff):
    stored = shutil.copytree(FORMATS[0], bakeoff.folder / "stored")
    rows = bakeoff.run("--config", stored / "settings.toml").agreed().rows

    assert [(row["backend"], row["batch"], row["threads"]) for row in rows] == [
        ("onnxruntime", 1, 1),
        ("onnxruntime", 4, 1),
    ]
    assert bakeoff("suite", stored / "suite.toml", "--out=out").code == 0
    assert sorted(path.stem for path in bakeoff.folder.glob("out/*.json")) == ["one", "two"]


@pytest.mark.parametrize(
    ("command", "file", "old", "new"),
    [
        ("report record.json", "record.json", '"schema": 1', '"schema": 1000'),
        ("verify bundle", "bundle/bundle.json", '"format": 1', '"format": 1000'),
        ("run --config settings.toml", "settings.toml", "format = 1", "format = 1000\nnovel = 1"),
        ("suite suite.toml", "suite.toml", "format = 1", "format = 1000"),
    ],
)
def test_a_newer_format_says_to_upgrade(bakeoff, command, file, old, new):
    bakeoff.folder = shutil.copytree(FORMATS[0], bakeoff.folder / "newer")
    (bakeoff.folder / file).write_text((bakeoff.folder / file).read_text().replace(old, new))

    bakeoff(*command.split()).refused("1000", "upgrade bakeoff")


def test_the_published_schema_is_the_commands(bakeoff):
    assert bakeoff("schema").stdout == SCHEMA.read_text(), "run: bakeoff schema > docs/record.schema.json"
    record_schema().check_schema(record_schema().schema)


@pytest.mark.parametrize(
    "change", [{"status": "fine"}, {"batch": "1"}, {"ratio": {"value": 1}}, {"rank": 1}, {"name": None}]
)
def test_the_schema_refuses_a_wrong_row(change):
    record = json.loads((FORMATS[0] / "record.json").read_bytes())
    record["results"][0] |= change

    assert not record_schema().is_valid(record)
