"""`bakeoff compare`, and the gate of --max-slowdown in both its forms."""

import copy
import json
import re

import numpy as np
import pytest
from driving import Bakeoff
from graphs import doubler, save

# Wider than the noise between runs, so that equal times pass.
LOOSE = "--max-slowdown=50"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A real record, with made-up times of exactly 1 ms."""
    command = Bakeoff(tmp_path_factory.mktemp("base"))
    return slowed(
        command.run(doubler(command.folder / "double.onnx"), backends=["onnxruntime"]).agreed().record, 1
    )


def slowed(record, factor):
    record = copy.deepcopy(record) | {"conditions": {}}
    for row in record["results"]:
        row["latency"]["mean_s"] = 1e-3 * factor
        row["latency"]["median_s"] = 1e-3 * factor
        row["slices"] = [
            {"generation": launch, "round": turn, "samples_ns": [round(1e6 * factor)]}
            for launch in range(4)
            for turn in range(20)
        ]
    return record


@pytest.fixture
def compare(bakeoff, base):
    def compare(new, *flags):
        for name, record in (("old", base), ("new", new)):
            (bakeoff.folder / f"{name}.json").write_text(json.dumps(record))
        return bakeoff("compare", "old.json", "new.json", *flags)

    return compare


def test_it_says_what_differed_and_pairs_rows_across_thread_counts(compare, base):
    new = slowed(base, 3)
    new["machine"] |= {"cpu": "Cortex-A72", "word_bits": 32}
    new["conditions"]["temperature_c"] = 83
    new["runtimes"]["onnxruntime"] = "1.16.3"
    new["results"][0]["threads"] = 64
    new["sources"][0]["hash"] = "other"

    outcome = compare(new)

    assert outcome.code == 0
    for words in (
        "Cortex-A72",
        "32 bits",
        "80–90 °C",
        "1.16.3",
        "Threads",
        "not the same model",
        "new takes 3.00× as long as old",
    ):
        assert words in outcome.said
    assert "Kernel" not in outcome.said and "other inputs" not in outcome.said


@pytest.mark.parametrize(
    ("factor", "flags", "code"),
    [
        (1.2, [], 3),
        (1, [], 3),
        (2, [], 1),
        (0.5, [], 0),
        (1.15, ["--run-noise=2"], 1),
        (1, ["--run-noise=2"], 0),
    ],
)
def test_the_gate_passes_only_what_separate_runs_can_show(compare, base, factor, flags, code):
    outcome = compare(slowed(base, factor), "--max-slowdown=5%", "--markdown=-", *flags)

    verdict = {0: "passes", 1: "fails", 3: "is inconclusive"}[code]
    assert outcome.code == code and f"**The gate {verdict}" in outcome.stdout


def test_the_limit_that_an_inconclusive_gate_offers_does_pass(compare, base):
    flag = re.search(r"would pass (--max-slowdown \d+%)", compare(slowed(base, 1.2), "--max-slowdown=5").said)
    assert compare(slowed(base, 1.2), *flag[1].split()).code == 0


@pytest.mark.parametrize("factor", [0.5, 2])
def test_load_makes_the_gate_inconclusive_either_way(compare, base, factor):
    outcome = compare(slowed(base, factor) | {"conditions": {"other_load_cpus": 64}}, "--max-slowdown=5")
    assert outcome.code == 3 and "Other programs kept" in outcome.said


@pytest.mark.parametrize("order", [("old.json", "new.json"), ("new.json", "old.json")])
def test_an_interrupted_record_passes_on_neither_side(bakeoff, compare, base, order):
    assert compare(base, LOOSE).code == 0
    compare(base | {"interrupted": True})
    outcome = bakeoff("compare", *order, LOOSE)
    assert outcome.code == 3 and "was interrupted" in outcome.said


def test_a_row_on_another_host_than_its_baseline_is_not_gated(compare, base):
    new = slowed(base, 1)
    new["results"][0]["host"] = "python"
    outcome = compare(new, LOOSE)
    assert outcome.code == 3 and "Give both runs one --host" in outcome.said


def test_limits_on_memory_and_latency(compare, base):
    new = slowed(base, 1)
    new["results"][0]["peak_bytes"] *= 2
    flags = ["--max-memory-growth=50%", "--max-peak-memory=1MB", "--max-latency=0.5ms", "--max-latency=2ms"]
    assert [compare(new, flag).code for flag in flags] == [1, 1, 1, 0]


def test_the_gate_sees_other_answers_other_inputs_and_a_lost_row(bakeoff, compare):
    def run(factor, *flags, backend="onnxruntime"):
        model = save(
            bakeoff.folder / "m.onnx",
            f"(float[N, 4] x) => (float[N, 4] y) {{ c = Constant<value_float = {factor}>() y = Mul(x, c) }}",
        )
        return compare(slowed(bakeoff.run(model, *flags, backends=[backend]).record, 1), LOOSE)

    outcomes = [run(2.0), run(2.01), run(2.0, "--seed=1"), run(2.0, backend="openvino")]

    assert [outcome.code for outcome in outcomes] == [0, 1, 3, 1]
    for outcome, words in zip(
        outcomes[1:], ["answers differently, by", "other inputs", "is missing"], strict=True
    ):
        assert words in outcome.said


def test_the_gate_looks_beyond_the_first_sample(bakeoff):
    def record(name, limit, samples):
        text = "(float[N, 4] x) => (float[N, 4] y) { y = Min(x, c) }"
        np.save(bakeoff.folder / "x.npy", np.float32(samples).reshape(-1, 4))
        model = save(bakeoff.folder / "m.onnx", text, c=np.float32(limit))
        made = bakeoff.run(model, "--data=x.npy", backends=["onnxruntime"]).agreed().record
        (bakeoff.folder / name).write_text(json.dumps(slowed(made, 1)))
        return bakeoff("compare", "old.json", name, LOOSE).code

    assert record("old.json", 100, range(32)) == 0
    assert record("clipped.json", 6, range(32)) == 1
    assert record("other.json", 100, [*range(4), *range(28)]) == 3


def test_labels_can_excuse_other_answers_but_not_lost_accuracy(compare, base):
    base["results"][0]["accuracy"] = {"top1": 0.9, "samples": 1000}
    new = slowed(base, 1)
    new["results"][0]["sketch"][0][0] += 1
    codes = [compare(new, LOOSE, *flags).code for flags in ([], ["--max-accuracy-drop=1"])]
    new["results"][0]["accuracy"]["top1"] = 0.88

    outcome = compare(new, LOOSE, "--max-accuracy-drop=1")

    base["results"][0]["accuracy"] = None
    assert (codes, outcome.code) == ([1, 0], 1) and "down from 90.00%" in outcome.said


@pytest.mark.parametrize(
    ("backends", "code", "words"),
    [
        (["scripted", "scripted:sleep_ms=20"], 1, "fails: slower than the baseline by more than 5%"),
        (["scripted:sleep_ms=20", "scripted"], 0, "The gate passes"),
        (["scripted:sleep_ms=20", "scripted:fault=wrong"], 1, "not every candidate"),
        (["scripted"], 1, "nothing was timed beside a baseline"),
    ],
)
def test_old_races_new_in_one_run(bakeoff, double, backends, code, words):
    outcome = bakeoff.run(double, "--max-slowdown=5%", backends=backends)

    assert outcome.code == code and words in outcome.stdout.splitlines()[-1]


def test_with_two_sources_a_row_is_held_to_its_own_backend(bakeoff, double):
    new = doubler(bakeoff.folder / "new.onnx")

    outcome = bakeoff.run(
        double, new, "--max-slowdown=99%", backends=["scripted:sleep_ms=20", "scripted:sleep_ms=200"]
    )

    assert outcome.code == 0 and "The gate passes" in outcome.said, outcome.stdout


def test_the_gate_goes_on_measuring_a_pair_that_has_lost_the_race(bakeoff, double):
    new = doubler(bakeoff.folder / "new.onnx")
    backends = ["scripted:sleep_ms=1", "scripted:sleep_ms=30"]

    rows = bakeoff.run(double, new, "--max-slowdown=5%", backends=backends).rows

    assert all(row["slices"][-1]["generation"] > 0 for row in rows if row["options"]["sleep_ms"] == "30")


def test_a_new_model_that_no_longer_takes_a_batch_fails(bakeoff, double):
    new = save(bakeoff.folder / "new.onnx", "(float[1, 4] x) => (float[1, 4] y) { y = Add(x, x) }")

    outcome = bakeoff.run(double, new, "--batch=1,8", "--max-slowdown=99%", backends=["onnxruntime"])

    assert outcome.code == 1 and "does not run where its baseline does" in outcome.said


@pytest.mark.parametrize(
    ("scenario", "figure", "code", "words"),
    [
        ({"pattern": "server", "goal": "throughput", "p99_bound_s": 0.01}, 0, 1, "no longer holds"),
        ({"goal": "p99"}, None, 3, "lacks the figure"),
    ],
)
def test_a_figure_that_is_gone_does_not_pass(bakeoff, base, scenario, figure, code, words):
    for name, value in (("old", 100), ("new", figure)):
        record = copy.deepcopy(base)
        record["method"]["scenario"] |= scenario
        record["results"][0] |= {"slices": [], "service": {"held_per_s": value}}
        record["results"][0]["latency"]["p99_s"] = value
        (bakeoff.folder / name).write_text(json.dumps(record))

    outcome = bakeoff("compare", "old", "new", "--max-slowdown=5")

    assert outcome.code == code and words in outcome.said, outcome.stdout + outcome.stderr


def test_one_run_is_no_comparison(bakeoff):
    bakeoff("compare", "a.json").refused("two runs")


def test_a_function_that_seems_to_do_no_work_does_not_pass(compare, base):
    new = slowed(base, 1)
    assert compare(new, LOOSE).code == 0
    new["results"][0]["suspicion"] = "it answers from a cache"

    outcome = compare(new, LOOSE)

    assert outcome.code == 3 and "it answers from a cache" in outcome.said


@pytest.mark.parametrize(("factor", "code"), [(1.01, 0), (2, 1)])
@pytest.mark.parametrize("gate", ["task", "labels"])
def test_the_answers_of_int8_may_move_a_little_and_labels_do_not_excuse_more(
    bakeoff, base, gate, factor, code
):
    for name, scale in (("old", 1), ("new", factor)):
        (row,) = (record := slowed(base, 1))["results"]
        row |= {"precision": "int8", "longer_sketches": []}
        row["sketch"] = [[scale * value for value in output] for output in row["sketch"]]
        row["agreement"]["gate"] = gate
        row["agreement"]["outputs"][0]["limit"] = 0
        row["accuracy"] = {"metric": "top1", "value": 0.9, "samples": 500} if gate == "labels" else None
        (bakeoff.folder / f"{name}.json").write_text(json.dumps(record))

    outcome = bakeoff("compare", "old.json", "new.json", LOOSE)

    assert outcome.code == code, outcome.said


def test_answers_that_were_held_exactly_may_not_move_in_any_precision(bakeoff, base):
    for name, scale in (("old", 1), ("new", 1.2)):
        (row,) = (record := slowed(base, 1))["results"]
        row |= {"precision": "", "longer_sketches": []}
        row["sketch"] = [[scale * value for value in output] for output in row["sketch"]]
        row["agreement"]["outputs"][0]["limit"] = 0
        (bakeoff.folder / f"{name}.json").write_text(json.dumps(record))

    assert bakeoff("compare", "old.json", "new.json", LOOSE).code == 1
