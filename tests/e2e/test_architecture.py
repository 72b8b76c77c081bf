"""The rules that docs/architecture.md states about the source tree."""

import re

import pytest
from driving import ROOT

pytestmark = pytest.mark.quick

SOURCES = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".cpp", ".hpp"))


def test_each_folder_includes_only_the_folders_that_it_declares_and_those_come_before_it():
    declared = re.findall(
        r"bakeoff_folder\(\w+/(\w+)(?: USES ([a-z ]+))?", (ROOT / "src/CMakeLists.txt").read_text()
    )
    uses = {}
    for folder, used in declared:
        uses[folder] = {folder}.union(*(uses[other] for other in used.split()))
    uses["hosts"] = uses["timing"]
    assert "context" not in uses["report"] and "record" not in uses["timing"]
    for path in SOURCES:
        assert path.parent.parent.parent == ROOT / "src", path
        assert set(re.findall(r'#include "\w+/(\w+)/', path.read_text())) <= uses[path.parent.name], path


def test_no_source_file_names_a_runtime():
    names = [path.parent.name for path in ROOT.glob("backends/*/backend.toml")]
    assert names and SOURCES
    for path in SOURCES:
        assert not [name for name in names if name in path.read_text().lower()], path
