"""`bakeoff suite`, from TOML and from dl-benchmark's XML."""

import csv
import json
import shutil
import signal

import onnx
import pytest
from driving import DIGITS, TEST_BACKENDS, eventually, lines_in, venv
from graphs import linear, small_cnn
from PIL import Image


@pytest.fixture
def suite(bakeoff, double):
    bakeoff.environment["BAKEOFF_BACKENDS"] = str(TEST_BACKENDS)

    def suite(text, *flags, name="s.toml", encoding="utf-8"):
        (bakeoff.folder / name).write_text(text, encoding)
        return bakeoff("suite", name, "--effort=quick", "--out=out", *flags)

    return suite


def records_in(bakeoff):
    records = [json.loads(path.read_bytes()) for path in bakeoff.folder.glob("out/*.json")]
    return {record["name"]: record for record in records}


def interrupt(bakeoff, text, marker):
    """Runs the suite with a hang in the place of FAULT, and stops it once the marker shows a launch."""
    (bakeoff.folder / "s.toml").write_text(text.replace("FAULT", "hang"))
    process = bakeoff.start("suite", "s.toml", "--effort=quick", "--out=out")
    assert eventually(lambda: lines_in(marker) > 0)
    process.send_signal(signal.SIGINT)
    return bakeoff.finish(process)


def test_each_model_has_its_own_settings_and_a_bad_one_costs_only_itself(bakeoff, suite):
    outcome = suite(
        """
        backend = "scripted"
        batch = [1, 2]
        [[model]]
        source = "double.onnx"
        [[model]]
        name = "../lost"
        source = "none.onnx"
        [[model]]
        source = "double.onnx"
        batch = 5
    """,
        "--csv=all.csv",
    )

    records = records_in(bakeoff)
    assert outcome.code == 1 and "1 of 3 runs went wrong" in outcome.stdout, outcome.stdout + outcome.stderr
    rows = {name: record["results"] for name, record in records.items()}
    assert {name: [(row["batch"], row["status"]) for row in own] for name, own in rows.items()} == {
        "double.onnx batch=1 batch=2": [(1, "ok"), (2, "ok")],
        "../lost": [(1, "failed")],
        "double.onnx batch=5": [(5, "ok")],
    }
    assert (bakeoff.folder / "out/report.html").read_text().count('<details class="run">') == 3
    assert lines_in(bakeoff.folder / "all.csv") == 5
    assert bakeoff("compare", "out", "out").code == bakeoff("report", "out").code == 0


def test_it_resumes_after_an_interruption_and_starts_afresh_once_it_is_done(bakeoff, suite):
    first, second = bakeoff.folder / "first", bakeoff.folder / "second"
    text = f"""
        source = "double.onnx"
        [[model]]
        name = "first"
        backend = "scripted:marker={first}"
        [[model]]
        name = "second"
        backend = "scripted:marker={second},fault=FAULT"
    """
    stopped = interrupt(bakeoff, text, second)
    launches = lines_in(first)
    half = bakeoff("report", "out"), bakeoff("compare", "out", "out", "--max-slowdown=99")

    resumed = suite(text.replace("FAULT", "none"))

    assert stopped.code == 130 and "unfinished" in stopped.stdout
    assert [(outcome.code, "unfinished" in outcome.said) for outcome in half] == [(3, True)] * 2
    assert (resumed.code, lines_in(first), len(records_in(bakeoff))) == (0, launches, 2)
    assert suite(text.replace("FAULT", "none")).code == 0 and lines_in(first) > launches


def test_a_run_whose_named_environment_was_upgraded_is_repeated_on_resuming(bakeoff, suite):
    marker = bakeoff.folder / "second"
    text = f"""
        source = "double.onnx"
        [[model]]
        name = "first"
        backend = "onnxruntime:python=other"
        [[model]]
        name = "second"
        backend = "scripted:marker={marker},fault=FAULT"
    """
    (facts,) = venv(bakeoff.folder / "other", "onnxruntime").glob("lib/*/site-packages/*.dist-info")
    interrupt(bakeoff, text, marker)

    facts.rename(facts.with_name("onnxruntime-1.99.0.dist-info"))

    assert suite(text.replace("FAULT", "none")).code == 0
    assert list(records_in(bakeoff)["first"]["runtimes"].values()) == ["1.99.0"]


def test_a_model_whose_weights_changed_is_run_again_on_resuming(bakeoff, suite):
    def write(seed):
        (bakeoff.folder / "weights.bin").unlink(missing_ok=True)
        onnx.save(linear(seed), bakeoff.folder / "m.onnx", save_as_external_data=True, location="weights.bin")

    marker = bakeoff.folder / "second"
    text = f"""
        [[model]]
        source = "m.onnx"
        backend = "onnxruntime"
        [[model]]
        source = "double.onnx"
        backend = "scripted:marker={marker},fault=FAULT"
    """
    write(0)
    interrupt(bakeoff, text, marker)
    before = records_in(bakeoff)["m.onnx"]["results"][0]["sketch"]

    write(1)
    assert suite(text.replace("FAULT", "none")).code == 0
    assert records_in(bakeoff)["m.onnx"]["results"][0]["sketch"] != before


def test_the_order_of_models_does_not_decide_their_names_or_their_baselines(bakeoff, suite):
    for seed, folder in enumerate("ab"):
        (bakeoff.folder / folder).mkdir()
        onnx.save(linear(seed), bakeoff.folder / folder / "m.onnx")

    def run(order):
        suite('backend = "onnxruntime"\n' + "".join(f'[[model]]\nsource = "{it}/m.onnx"\n' for it in order))
        shutil.move(bakeoff.folder / "out", bakeoff.folder / order)

    run("ab")
    run("ba")
    assert {path.name for path in bakeoff.folder.glob("ba/*.json")} == {"a_m.onnx.json", "b_m.onnx.json"}
    assert "not the same model" not in bakeoff("compare", "ab", "ba").said

    # The first release numbered namesakes by their places.
    for folder in ("ab", "ba"):
        for letter, name in zip(folder, ["m.onnx", "m.onnx #2"], strict=True):
            path = bakeoff.folder / folder / f"{letter}_m.onnx.json"
            path.write_text(json.dumps(json.loads(path.read_bytes()) | {"name": name}))
    assert "not the same model" not in bakeoff("compare", "ab", "ba").said


@pytest.mark.parametrize("name", ["a.json", "a.key", "report.html"])
def test_a_file_that_no_suite_wrote_is_not_overwritten(bakeoff, suite, name):
    (bakeoff.folder / "out").mkdir()
    (bakeoff.folder / "out" / name).write_text("mine")

    suite('[[model]]\nname = "a"\nsource = "double.onnx"').refused("would be lost", name)

    assert (bakeoff.folder / "out" / name).read_text() == "mine"


def test_what_an_earlier_run_left_is_kept_but_not_taken_for_todays(bakeoff, suite, double):
    text = 'source = "double.onnx"\nbackend = "scripted"\n[[model]]\nname = "a"\n'
    suite(text + '[[model]]\nname = "b"')
    shutil.copytree(bakeoff.folder / "out", bakeoff.folder / "baseline")
    suite(text)
    gate = bakeoff("compare", "baseline", "out", "--max-slowdown=99")
    double.unlink()

    suite(text)

    assert gate.code == 1 and "of b at batch 1 is missing" in gate.said
    assert json.loads((bakeoff.folder / "out/a.previous").read_bytes())["results"][0]["status"] == "ok"
    assert "No such file" in (bakeoff.folder / "out/report.html").read_text()


def test_a_run_in_which_nothing_is_timed_keeps_the_earlier_result(bakeoff, suite):
    text = '[[model]]\nname = "a"\nsource = "double.onnx"\nbackend = "scripted{}"'
    suite(text.format(""))

    assert suite(text.format(":fault=crash")).code == 1
    assert json.loads((bakeoff.folder / "out/a.previous").read_bytes())["results"][0]["status"] == "ok"


def test_no_output_replaces_a_models_input(suite):
    suite('[[model]]\nsource = "double.onnx"', "--csv=double.onnx").refused("would be lost")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('source = "double.onnx"', ["[[model]]"]),
        ("[[model]]\nbatch = 1", ["line 1", "no source"]),
        ('[[model]]\nsource = "double.onnx"\nbach = 1', ["line 3", 'did you mean "batch"']),
        ('source = "double.onnx"\nmodel = [{}, {name = "late", threads = 0}]', ["late", "--threads"]),
        ('[[model]]\nsource = "double.onnx"\nhtml = "x"', ['no setting "html"']),
    ],
)
def test_a_wrong_file_is_refused_before_anything_runs(bakeoff, suite, text, words):
    suite(text).refused("s.toml", *words)
    assert not (bakeoff.folder / "out").exists()


def xml_test(framework, model, data="", independent="", dependent=""):
    return f"""<Test>
        <Model><Task>classification</Task><Name>=Net &amp; co</Name><Precision>FP32</Precision>
          <SourceFramework>PyTorch</SourceFramework><ModelPath>{model}</ModelPath><WeightsPath>None</WeightsPath></Model>
        <Dataset><Name>Digits</Name><Path>{data}</Path></Dataset>
        <FrameworkIndependent><InferenceFramework>{framework}</InferenceFramework><BatchSize>2</BatchSize>
          <Device>CPU</Device><TestTimeLimit>0</TestTimeLimit>{independent}</FrameworkIndependent>
        <FrameworkDependent><Extension></Extension>{dependent}</FrameworkDependent>
    </Test>"""


def test_dl_benchmarks_tests_run_and_every_tag_without_effect_is_named(bakeoff, suite):
    Image.radial_gradient("L").save(bakeoff.folder / "a.png")
    model = small_cnn(bakeoff.folder / "cnn.onnx").name
    tests = [
        xml_test("ONNX Runtime Python", model, "a.png", "<IterationCount>10</IterationCount>",
                 "<Mean>[1,2,3]</Mean><InputScale>[58.4, 57, 57]</InputScale>"
                 "<ThreadCount>1</ThreadCount><New>x</New>"),
        xml_test("OpenVINO DLDT", DIGITS, "/nowhere", "",
                 "<Mode>async</Mode><AsyncRequestCount>2</AsyncRequestCount><Mean>[1]</Mean>"),
        xml_test("Caffe", "net.prototxt"),
    ]  # fmt: skip
    text = f'<?xml version="1.0"?>\r\n<Tests><!-- тесты -->{"".join(tests)}</Tests>'

    outcome = suite(text, "--dl-benchmark-csv=out.csv", name="tests.xml", encoding="utf-16")

    assert "Not honoured: IterationCount (10) and New (x)." in outcome.said, outcome.stdout + outcome.stderr
    assert "Not honoured: Dataset/Path (/nowhere) and Mean ([1])." in outcome.said
    assert 'no backend for the framework "Caffe"' in outcome.said
    record = records_in(bakeoff)["=Net & co ONNX Runtime Python"]
    pixels = {choice["name"]: choice["value"] for choice in record["photos"]["preprocessing"]}
    assert (pixels["mean"], pixels["std"], pixels["colour"]) == ("1,2,3", "58.4,57,57", "bgr")
    assert [record["results"][0][key] for key in ("host", "threads", "batch")] == ["python", 1, 2]
    rows = list(csv.DictReader((bakeoff.folder / "out.csv").read_text().splitlines(), delimiter=";"))
    assert [(len(row), row["Status"], row["Mode"]) for row in rows] == [
        (22, "Success", "Sync"),
        (22, "Success", "Async"),
        (22, "Failed", "Sync"),
    ]
    assert (rows[0]["Topology name"], rows[0]["Input blob sizes"]) == ("'=Net & co", "2x3x8x8")
    assert float(rows[0]["BATCH FPS"]) == pytest.approx(2 / record["results"][0]["latency"]["median_s"])


def test_broken_xml_is_refused_with_its_line(suite):
    suite("<Tests>\n<Test>\n<Mean><Mean/>\n</Test></Tests>", name="t.xml").refused("t.xml", "line 4")
