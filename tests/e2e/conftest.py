import subprocess
import textwrap

import pytest
from driving import COMMAND, CONVERSIONS, ROOT, Bakeoff
from graphs import doubler
from racing import HEAD, VECTOR, race_file


def pytest_sessionstart(session):
    """The shared conversions are keyed by their code and packages, so old ones only take up room."""
    if CONVERSIONS.exists() and not hasattr(session.config, "workerinput"):
        environment = {"BAKEOFF_CACHE": str(CONVERSIONS.parent)}
        subprocess.run([COMMAND, "cache", "--max-size=2GB"], env=environment, capture_output=True, check=True)


@pytest.fixture
def bakeoff(tmp_path, request):
    """The installed command, run in an empty folder. Tests share conversions, unless marked `empty_cache`."""
    return Bakeoff(tmp_path, shares_conversions=not request.node.get_closest_marker("empty_cache"))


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
