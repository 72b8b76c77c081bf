"""`import bakeoff`."""

from types import SimpleNamespace

import pytest
from graphs import doubler, normal

import bakeoff


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BAKEOFF_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_live_module_is_raced_and_left_as_it_was(cache):
    import torch

    class Local(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Dropout())

        def forward(self, x, *, scale):
            return {"scores": self.layers(x) * scale}

    module = Local()
    record = bakeoff.run(module, {"x": torch.ones(2, 4), "scale": 3}, backend="onnxruntime", effort="quick")

    (row,) = record.results
    assert (row.source, row.shapes, row.agreement.verdict) == ("Local.py", {"x": [2, 4]}, "pass")
    assert module.training
    assert not list(cache.glob("scratch/*"))


def test_the_record_is_typed_prints_as_the_report_and_can_be_stored(double, tmp_path):
    record = bakeoff.run(double, normal(3, 4), threads=1, effort="quick")

    (winner,) = record.winners
    assert (record.exit_code, winner.batch, winner.effective.threads) == (0, 3, 1)
    assert winner.latency.per_sample_s == pytest.approx(winner.latency.median_s / 3)
    assert "median" in repr(record)
    record.save(tmp_path / "record.json")
    assert bakeoff.load(tmp_path / "record.json") == record


def test_arrays_are_data(double):
    record = bakeoff.run(double, data={"x": normal(12, 4)}, batch=[1, 4], backend="openvino", effort="quick")
    assert [(row.batch, row.agreement.verdict) for row in record.results] == [(1, "pass"), (4, "pass")]
    assert record.workloads[0]["inputs"] == "your data"


def test_a_wrong_call_raises(double):
    with pytest.raises(bakeoff.InputError, match='no backend "nope"'):
        bakeoff.run(double, backend="nope")
    with pytest.raises(bakeoff.InputError, match="not a int"):
        bakeoff.run(3)


def test_gates_and_machines_are_keywords_too(double):
    record = bakeoff.run(
        [double, double],
        backend="onnxruntime",
        effort="quick",
        on="local",
        max_slowdown=99,
        max_peak_memory="1kB",
    )
    assert (record.exit_code, record.on, record.method["max_slowdown"]) == (1, "local", 0.99)
    assert isinstance(record.results[1].ratio.load_dependent, bool)


def test_an_error_arrives_whole_and_is_not_printed(double, tmp_path, capfd):
    with pytest.raises(bakeoff.InputError, match="two\nerror: lines"):
        bakeoff.run(double, data=tmp_path / "two\nerror: lines.npy")
    with pytest.raises(bakeoff.InputError, match="--threds"):
        bakeoff.run(double, threds=2)
    assert capfd.readouterr().err == ""


def test_an_error_after_the_race_carries_its_record(tmp_path):
    model = doubler(tmp_path / "m.onnx")
    with pytest.raises(bakeoff.BakeoffError, match="no bundle was written") as raised:
        bakeoff.run(
            model, backend="onnxruntime", effort="quick", max_peak_memory="1MB", out=tmp_path / "made"
        )

    assert raised.value.record.results[0].latency.median_s > 0


def test_half_a_record_does_not_hide_the_error(monkeypatch):
    ended = SimpleNamespace(status=1, output=b'{"results": [', error="the disk is full")
    monkeypatch.setattr("bakeoff._calling.call_driver", lambda _: ended)
    with pytest.raises(bakeoff.BakeoffError, match="the disk is full"):
        bakeoff.run("m.onnx")
