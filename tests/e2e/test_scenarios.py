"""Loads other than calls back to back. Sleeps give lower bounds on times; nothing here has an upper one."""

import onnx
import pytest
from graphs import linear

REAL = ["onnxruntime", "openvino", "onnxruntime:host=python", "openvino:host=python"]


@pytest.fixture
def model(tmp_path):
    onnx.save(linear(), tmp_path / "linear.onnx")
    return "linear.onnx"


def recomputes(bakeoff):
    return bakeoff("report", "--recompute", bakeoff.record).code == 0


def test_a_paced_run_keeps_to_its_rate(bakeoff, model):
    outcome = bakeoff.run(model, "--rate=200", backends=["onnxruntime"]).answered()

    assert "paced at 200 a second" in outcome.stdout
    assert outcome.record["wall_s"]["rounds"] >= outcome.rows[0]["latency"]["calls"] / 200
    assert recomputes(bakeoff)


@pytest.mark.parametrize("scenario", ["paced", "server"])
def test_a_candidate_that_cannot_keep_up_says_so(bakeoff, double, scenario):
    flags = [f"--scenario={scenario}", "--rate=1000", "--goal=median", "--time-limit=4", "--threads=1"]
    outcome = bakeoff.run(double, *flags, backends=["scripted:sleep_ms=3"])

    assert outcome.rows[0]["service"]["busy_share"] >= 3
    assert "cannot keep up with 1,000 calls a second" in outcome.stdout


def test_throughput_goes_through_each_runtimes_own_means_and_counts_samples(bakeoff, model):
    outcome = bakeoff.run(model, "--concurrency=2", "--threads=2", "--batch=8", backends=REAL).agreed()

    assert [row["facts"].get("streams") for row in outcome.rows] == [None, "2", None, "2"]
    assert [row["effective"]["threads"] for row in outcome.rows] == [2] * 4
    for row in outcome.rows:
        completed, wall_s = (
            sum(each["traffic"][key] for each in row["slices"]) for key in ("completed", "window_s")
        )
        assert row["service"]["samples_per_s"] == pytest.approx(8 * completed / wall_s)
    assert "samples a second at concurrency 2" in outcome.stdout
    assert recomputes(bakeoff)


def test_calls_at_once_that_disturb_each_other_are_caught(bakeoff, double):
    outcome = bakeoff.run(double, "--concurrency=1,4", "--threads=4", backends=["scripted:fault=crosstalk"])

    assert (outcome.code, outcome.column("status")) == (1, ["ok", "mismatch"])
    assert "disturb each other" in outcome.rows[1]["reason"]


def test_a_fault_in_one_lane_ends_its_row_and_a_lone_caller_is_not_given_company(bakeoff, double):
    backends = ["scripted:fault=throw,after=200,sleep_ms=1", "hosted", "onnxruntime"]
    outcome = bakeoff.run(double, "--concurrency=2", "--threads=2", backends=backends)

    assert outcome.column("status") == ["failed", "unsupported", "ok"]
    assert bakeoff.left_nothing()


def test_a_planted_stall_shows_in_a_servers_p99_and_all_meet_one_trace(bakeoff, double):
    flags = ["--scenario=server", "--rate=500", "--concurrency=1"]
    # One call in 250 stalls, which is too few to reach p99 unless those that queue behind it count.
    outcome = bakeoff.run(double, *flags, backends=["scripted:fault=stall,after=250,sleep_ms=1", "scripted"])
    traces = [row["slices"][0]["traffic"]["arrivals_ns"][:16] for row in outcome.answered().rows]

    assert traces[0] == traces[1]
    assert outcome.rows[0]["latency"]["p99_s"] > 0.1
    assert recomputes(bakeoff)


def test_a_server_finds_the_rate_that_holds_its_bound_or_says_that_none_does(bakeoff, double):
    flags = ["--scenario=server", "--concurrency=1"]
    outcome = bakeoff.run(double, *flags, "--max-latency=5s", backends=["scripted:sleep_ms=1"]).agreed()
    assert 0 < outcome.rows[0]["service"]["held_per_s"] < 1000
    assert "calls a second within a p99 of 5.00 s," in outcome.said
    trial = outcome.rows[0]["rate_trials"][-1]
    assert (
        trial["holds"] and trial["calls"] >= 662 and trial["rate"] == outcome.rows[0]["service"]["held_per_s"]
    )
    assert recomputes(bakeoff)

    outcome = bakeoff.run(double, *flags, "--max-latency=0.5ms", backends=["scripted:sleep_ms=1"])
    assert (outcome.code, outcome.rows[0]["service"]["held_per_s"]) == (1, 0)
    assert "at no rate" in outcome.said


def test_a_servers_bound_is_checked_at_each_of_several_rates(bakeoff, double):
    flags = ["--scenario=server", "--concurrency=1", "--max-latency=5s"]
    bakeoff.run(double, *flags, "--rate=50", backends=["scripted"]).agreed()

    outcome = bakeoff.run(double, *flags, "--rate=20000,50", backends=["scripted:sleep_ms=1"])
    assert (outcome.code, outcome.column("rate")) == (1, [50, 20000])
    assert [decision["ship"] for decision in outcome.record["decisions"]] == [0, None, None]
    assert [row["slices"][0]["traffic"]["rate"] for row in outcome.rows] == [50, 20000]
    assert recomputes(bakeoff)


@pytest.mark.parametrize(
    "flags", [["--scenario=server", "--rate=1", "--time-limit=4"], ["--rate=2", "--duration=2s"]]
)
def test_a_low_rate_makes_no_more_calls_than_the_time_given_holds(bakeoff, double, flags):
    assert bakeoff.run(double, *flags, backends=["scripted"]).rows[0]["latency"]["calls"] <= 12


def test_sustained_candidates_take_turns_and_the_heat_is_recorded(bakeoff, model, tmp_path):
    sensor = tmp_path / "root/sys/class/thermal/thermal_zone0/temp"
    sensor.parent.mkdir(parents=True)
    sensor.write_text("71000")
    bakeoff.environment["BAKEOFF_SYSTEM_ROOT"] = str(tmp_path / "root")
    outcome = bakeoff.run(model, "--duration=0.6s").agreed()

    assert outcome.record["wall_s"]["rounds"] >= 1.2
    assert not outcome.record["workloads"][0]["interleaved"]
    assert [row["service"]["temperature_c"] for row in outcome.rows] == [71, 71]
    assert "did not fit in memory" not in outcome.stdout
    assert recomputes(bakeoff)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--scenario=burst"], "it takes: back-to-back, paced"),
        (["--scenario=server"], "needs --max-latency"),
        (["--scenario=server", "--max-latency=50"], "with its unit"),
        (["--rate=0.2", "--time-limit=2"], "give it at least"),
        (["--rate=2", "--duration=1s"], "must be at least 1.5s"),
        (["--rate=0"], "from 0.1"),
        (["--rate=nan"], "from 0.1"),
        (["--scenario=throughput", "--duration=1min"], "--duration is for"),
        (["--rate=30", "--pipeline=bakeoff"], "times the model alone"),
    ],
)
def test_a_scenario_that_makes_no_sense_is_refused(bakeoff, double, flags, words):
    bakeoff.run(double, *flags).refused(words)
