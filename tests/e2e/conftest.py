import textwrap

import pytest
from driving import ROOT, Bakeoff
from graphs import doubler
from racing import HEAD, VECTOR, race_file


@pytest.fixture
def bakeoff(tmp_path):
    """The installed command, run in an empty folder with an empty cache."""
    return Bakeoff(tmp_path)


@pytest.fixture
def double(tmp_path):
    """The model that the scripted and hosted backends compute."""
    return doubler(tmp_path / "double.onnx")


@pytest.fixture
def race(bakeoff):
    def race(code, *flags, inputs=VECTOR):
        (bakeoff.folder / "my race.py").write_text(HEAD + inputs + textwrap.dedent(code))
        return race_file(bakeoff, "my race.py", *flags)

    return race


@pytest.fixture
def stand_in(bakeoff):
    bakeoff.environment["LD_LIBRARY_PATH"] = str(ROOT / "build/dev/stand-ins")
