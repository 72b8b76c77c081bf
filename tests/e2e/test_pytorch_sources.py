"""The forms that a PyTorch model comes in."""

import zipfile

import pytest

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


def test_a_branch_that_tracing_froze_is_caught(bakeoff, tmp_path):
    (tmp_path / "m.py").write_text(
        "import torch\n"
        "class Model(torch.nn.Module):\n"
        "    def forward(self, x):\n"
        "        return x * 2 if x.sum() > 0 else x * 3\n"
        "def build():\n"
        "    return Model(), (torch.ones(1, 64),)\n"
    )
    assert bakeoff.run("m.py", backends=["torchscript:method=trace", "torchscript"]).column("status") == [
        "mismatch",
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
