import pytest
from driving import Bakeoff
from graphs import doubler


@pytest.fixture
def bakeoff(tmp_path):
    """The installed command, run in an empty folder with an empty cache."""
    return Bakeoff(tmp_path)


@pytest.fixture
def double(tmp_path):
    """The model that the scripted and hosted backends compute."""
    return doubler(tmp_path / "double.onnx")
