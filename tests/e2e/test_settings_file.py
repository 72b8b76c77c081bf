"""--config."""

import json

import numpy as np
import pytest
from driving import venv
from graphs import doubler, normal

SETTINGS = """source = "double.onnx"
backend = ["onnxruntime:optimize=basic", "openvino"]
threads = 1
dim = { N = [2, 3] }
data = "x.npy"
effort = "quick"
tolerance = 1e-3
quiet = true
json = "out.json"
"""


def test_paths_follow_the_file_and_flags_override_it(bakeoff, tmp_path):
    team = tmp_path / "team"
    team.mkdir()
    doubler(team / "double.onnx")
    np.save(team / "x.npy", normal(6, 4))
    (team / "run.toml").write_bytes(SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"))

    assert bakeoff("run", "--config=team/run.toml").stderr == ""
    rows = json.loads((team / "out.json").read_text())["results"]
    assert [(row["batch"], row["options"], row["threads"]) for row in rows[::2]] == [
        (size, {"optimize": "basic"}, 1) for size in (2, 3)
    ]
    assert rows[0]["agreement"]["outputs"][0]["limit"] == 1e-3
    assert bakeoff.run("--config=team/run.toml", "--dim=N=5", backends=["openvino"]).column("batch") == [5]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("thread = 1", 'did you mean "threads"?'),
        ("time_limit = 1", 'did you mean "time-limit"?'),
        ("zebra = 1", "the settings are: source"),
        ("\nbatch = [", "line 2"),
        ("threads = 0", "--threads takes"),
        ("effort = 'hard'", "quick"),
        ("seed = [1, 2]", "--seed"),
        ("batch = []", "empty"),
    ],
)
def test_a_mistake_is_named(bakeoff, double, tmp_path, text, words):
    (tmp_path / "run.toml").write_text(text)
    bakeoff("run", double, "--config=run.toml").refused("run.toml", words)


def test_another_environment_is_found_from_the_files_folder(bakeoff, tmp_path):
    team = tmp_path / "team"
    venv(team / "old", "onnxruntime")
    doubler(team / "double.onnx")
    (team / "run.toml").write_text('source = "double.onnx"\nbackend = "onnxruntime:optimize=all,python=old"')

    assert bakeoff.run("--config=team/run.toml").agreed().rows[0]["options"]["python"] == "team/old"
