"""--max-memory holds the whole run, and large outputs are held only a few times."""

import pytest
from driving import eventually
from graphs import normal, save

pytestmark = pytest.mark.quick
ORT = ["onnxruntime"]


def widening(folder, declared="N, 1000"):
    text = f"(float[N, 32] x) => (float[{declared}] y) {{ y = MatMul(x, w) }}"
    return save(folder / "wide.onnx", text, w=normal(32, 1000))


def test_outputs_that_cannot_fit_are_refused_at_once(bakeoff):
    outcome = bakeoff.run(widening(bakeoff.folder), "--batch=200000", "--max-memory=2GB")

    outcome.refused("its outputs 800 MB", "--max-memory is 2.00 GB")


def test_a_limit_below_bakeoffs_own_size_is_refused(bakeoff, double):
    bakeoff.run(double, "--max-memory=1MB").refused("whole run")


def test_outputs_of_undeclared_size_are_not_taken_in_past_the_limit(bakeoff):
    outcome = bakeoff.run(
        widening(bakeoff.folder, "A, B"), "--batch=50000", "--max-memory=900MB", backends=ORT
    )

    assert outcome.code == 1 and "outputs take 200 MB" in outcome.rows[0]["reason"]


@pytest.mark.parametrize("flags", [[], ["--precision=int8", "--task=other"]], ids=["numbers", "task"])
def test_the_driver_holds_at_most_three_copies_of_a_large_output(bakeoff, flags):
    output_bytes, peak_bytes = 10_000 * 1000 * 4, 0
    process = bakeoff.start_run(
        widening(bakeoff.folder), "--batch=10000", "--threads=1", *flags, backends=ORT
    )

    def has_ended():
        nonlocal peak_bytes
        with open(f"/proc/{process.pid}/status") as status:
            peaks = [int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM")]
        peak_bytes = max([peak_bytes, *peaks])
        return not peaks

    assert eventually(has_ended)
    assert bakeoff.finish(process).column("status") == ["ok"]
    # The program itself and its inputs take less than 30 MB.
    assert output_bytes < peak_bytes < 3 * output_bytes + 30e6


def test_a_worker_that_outgrows_the_limit_is_ended_and_the_rest_go_on(bakeoff, double):
    outcome = bakeoff.run(double, "--max-memory=300MB", backends=["scripted:thrash=600", "scripted"])

    assert outcome.column("status") == ["crashed", "ok"]
    assert "more than the 300 MB of --max-memory" in outcome.rows[0]["reason"]


@pytest.mark.parametrize("first", [300, 150], ids=["foreseen", "unforeseen"])
def test_candidates_that_do_not_fit_together_take_turns(bakeoff, double, first):
    backends = [f"scripted:thrash={first}", "scripted:thrash=300"]

    outcome = bakeoff.run(double, "--max-memory=400MB", backends=backends).agreed()

    assert not outcome.record["workloads"][0]["interleaved"] and "took turns" in outcome.stdout
