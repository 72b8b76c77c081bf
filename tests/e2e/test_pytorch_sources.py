"""The forms that a PyTorch model comes in."""

import zipfile

import numpy as np
import pytest
from graphs import save

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def small_net():
    import torch

    torch.manual_seed(0)

    class Net(torch.nn.Linear):
        def forward(self, input):
            return torch.nn.functional.linear(input.view(input.shape[0], 4), self.weight).tanh()

    return Net(4, 3, bias=False).eval(), torch.randn(2, 4)


def test_an_exported_program_runs_everywhere(bakeoff, tmp_path):
    import torch

    net, x = small_net()
    torch.export.save(
        torch.export.export(net, (x,), dynamic_shapes=({0: torch.export.Dim("n")},)), tmp_path / "m.pt2"
    )
    outcome = bakeoff.run("m.pt2", "--batch=5").agreed()
    assert outcome.column("backend")[:5] == [
        "pytorch",
        "torchscript",
        "onnxruntime",
        "openvino",
        "executorch",
    ]


def test_a_torchscript_file_runs_everywhere_once_it_has_a_shape(bakeoff, tmp_path):
    import torch

    torch.jit.save(torch.jit.script(small_net()[0]), tmp_path / "m.pt")
    bakeoff.run("m.pt").refused("--shape input=")
    assert len(bakeoff.run("m.pt", "--shape=input=2x4").agreed().rows) >= 5


def test_a_branch_is_scripted_and_never_traced(bakeoff, tmp_path):
    (tmp_path / "m.py").write_text(
        "import torch\n"
        "class Model(torch.nn.Module):\n"
        "    def forward(self, x):\n"
        "        return x * 2 if x.sum() > 0 else x * 3\n"
        "def build():\n"
        "    return Model(), (torch.ones(1, 64),)\n"
    )
    assert bakeoff.run("m.py", backends=["torchscript:method=trace", "torchscript"]).column("status") == [
        "unsupported",
        "ok",
    ]


def test_random_weights_are_the_same_for_every_candidate(bakeoff, tmp_path):
    (tmp_path / "layers.py").write_text(
        "import torch\nclass Net(torch.nn.Linear):\n"
        "    def forward(self, x):\n        return super().forward(x).relu()\n"
    )
    (tmp_path / "m.py").write_text(
        "import torch, layers\ndef build():\n"
        "    torch.seed()\n    return layers.Net(4, 8), (torch.ones(1, 4),)\n"
    )
    assert bakeoff.run("m.py", backends=["pytorch"]).agreed().rows[0]["agreement"]["max_abs"] == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x = 1", "def build()"),
        ("def build():\n    raise KeyError('weights')", "line 2: KeyError: 'weights'"),
    ],
)
def test_a_script_that_gives_no_model_is_refused(bakeoff, tmp_path, text, words):
    (tmp_path / "m.py").write_text(text)
    bakeoff.run("m.py").refused(words)


def test_a_pickled_module_is_opened_only_when_trusted(bakeoff, tmp_path):
    import torch

    torch.save(torch.nn.Linear(4, 3), tmp_path / "m.pt")
    bakeoff.run("m.pt").refused("--trust-pickle")
    bakeoff.run("m.pt", "--trust-pickle", "--shape=input=1x4", backends=["pytorch"]).agreed()


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_code_hidden_in_an_exported_program_is_not_run(bakeoff, tmp_path):
    import torch

    net, x = small_net()
    program = torch.export.export(net, (x,))
    torch.export.save(program, tmp_path / "clean.pt2")
    torch.save(((x, Trap()), {}), tmp_path / "inputs")
    with zipfile.ZipFile(tmp_path / "clean.pt2") as clean, zipfile.ZipFile(tmp_path / "m.pt2", "w") as copy:
        for name in clean.namelist():
            copy.writestr(
                name, (tmp_path / "inputs").read_bytes() if "sample_inputs" in name else clean.read(name)
            )

    bakeoff.run("m.pt2").refused("m.pt2")
    assert not (tmp_path / "sprung").exists()


TRACED = """
import torch

class Net(torch.nn.Module):
    def forward(self, x, **ignored):
        {}

def build():
    return Net(), (torch.rand(1, 4),)
"""


@pytest.mark.parametrize(
    "body",
    [
        "return -x if x.max() > 5 else 2 * x",
        "return x * max(1, int(x.sum() / 100))",
        "y = torch.zeros(4); y[:] = x[0]; return x * max(5, *y.tolist())",
        "return x + len(x[x > 5])",
        "return -x if (x > 5).nonzero().shape[0] else x",
    ],
)
def test_a_trace_that_would_freeze_what_the_inputs_decide_is_refused(bakeoff, body):
    (bakeoff.folder / "model.py").write_text(TRACED.format(body))

    (row,) = bakeoff.run("model.py", backends=["torchscript"]).rows

    assert row["status"] == "unsupported" and "line 6 of model.py acts on the values" in row["reason"]


def test_a_trace_may_branch_on_sizes_and_on_constants(bakeoff):
    body = "return x * int(x.shape[1]) if x.size(0) > 0 and torch.ones_like(x).all() and len(x) else x"
    (bakeoff.folder / "model.py").write_text(TRACED.format(body))

    assert bakeoff.run("model.py", backends=["torchscript"]).agreed().rows[0]["facts"]["method"] == "trace"


def module_file(folder, members, forward, example):
    (folder / "model.py").write_text(
        f"""import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        {members}

    def forward{forward}


def build():
    torch.manual_seed(0)
    return Net(), {example}
"""
    )
    return "model.py"


IN_PLACE = "(self, x):\n        x -= 0.45\n        x /= 0.225\n        return self.conv(x)"


def test_a_module_that_changes_its_input_gets_it_anew_for_each_call(bakeoff, tmp_path):
    source = module_file(tmp_path, "self.conv = nn.Conv2d(3, 4, 3)", IN_PLACE, "(torch.rand(1, 3, 8, 8),)")
    outcome = bakeoff.run(source, backends=["pytorch", "torchscript", "onnxruntime"]).agreed()
    assert "restored before each call" in outcome.said
    bakeoff.run(source, "--rate=200", backends=["torchscript"]).answered()
    tuned = bakeoff("tune", source, "--backend=torchscript", "--threads=1", "--effort=quick", "--out=bundle")
    assert tuned.code == 0, tuned.stdout + tuned.stderr


@pytest.mark.parametrize(
    ("first", "x", "grown"), [(True, (1, 10, 8), [8, 10, 8]), (False, (10, 1, 8), [10, 8, 8])]
)
def test_a_recurrent_modules_batch_grows_on_the_axes_that_hold_it(bakeoff, tmp_path, first, x, grown):
    source = module_file(
        tmp_path,
        f"self.gru = nn.GRU(8, 16, batch_first={first})",
        "(self, x, h):\n        return self.gru(x, h)",
        f"(torch.randn{x}, torch.zeros(1, 1, 16))",
    )
    outcome = bakeoff.run(source, "--batch=8", backends=["pytorch"]).agreed()
    assert outcome.column("shapes") == [{"x": grown, "h": [1, 8, 16]}]


def test_an_export_whose_output_names_are_swapped_does_not_pass(bakeoff, tmp_path):
    forward = '(self, x):\n        return {"masks": x + 1, "logits": -x}'
    source = module_file(tmp_path, "", forward, "(torch.rand(1, 4),)")
    for name, outputs in (
        ("right.onnx", "logits, float[N, 4] masks"),
        ("swapped.onnx", "masks, float[N, 4] logits"),
    ):
        negated, raised = outputs.split(", float[N, 4] ")
        text = f"(float[N, 4] x) => (float[N, 4] {outputs}) {{ {negated} = Neg(x) {raised} = Add(x, one) }}"
        save(tmp_path / name, text, one=np.float32(1))

    outcome = bakeoff.run(source, "right.onnx", "swapped.onnx", backends=["onnxruntime"])
    assert (outcome.column("status"), outcome.code) == (["ok", "ok", "mismatch"], 1)
    assert "look swapped" in outcome.rows[2]["reason"]
