"""The tutorial works as it is typed. test_packaging.py tests its first step, which installs bakeoff."""

import ast
import re
import subprocess
import sys

import numpy as np
import pytest
from driving import COMMAND, ROOT
from PIL import Image


@pytest.mark.extended
def test_the_tutorial_leads_from_a_photo_to_an_application(bakeoff):
    pixels = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    Image.fromarray(pixels).resize((640, 480)).save(bakeoff.folder / "photo.jpg")
    site = bakeoff.folder / "site"
    environment = bakeoff.environment | {
        "PATH": f"{COMMAND.parent}:{bakeoff.environment['PATH']}",
        "PYTHONPATH": str(site),
    }
    # The bundle is installed beside the tests' own environment, which has its dependencies already.
    pip = 'pip() { python -m pip "$@" --no-deps --target site; }\n'
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    printed = []
    for language, text in blocks[1:]:
        command = ["bash", "-ec", pip + text] if language == "sh" else [sys.executable, "-P", "-c", text]
        result = subprocess.run(
            command, cwd=bakeoff.folder, env=environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, text + result.stdout + result.stderr
        printed.append(result.stdout)
    predicted, raced, _, answered, _ = printed
    assert "Ship " in raced and ast.literal_eval(answered)["name"].partition(",")[0] in predicted
