"""Runs and predictions from photos, on stand-ins with the signatures of the classic models."""

import json
import shutil

import numpy as np
import pytest
from graphs import normal, save
from pictures import IMAGENET_MEAN, IMAGENET_STD, centre_crop, letterbox, opened, photos, picture
from PIL import Image

import bakeoff as api

STAGES = ("read", "decode", "preprocess", "inference")
BOTH = ["onnxruntime", "openvino"]
ORT = ["onnxruntime"]


def classifier(path, shape="N, 3, 224, 224", classes=1000, weights=None):
    axes = "[2, 3]" if shape.split(", ")[1] == "3" else "[1, 2]"
    return save(
        path,
        f"""(float[{shape}] x) => (float[N, {classes}] y) {{
        m = ReduceMean<axes = {axes}, keepdims = 0>(x) y = MatMul(m, w) }}""",
        w=normal(3, classes) if weights is None else weights,
    )


def colours(path):
    """Its classes are red, green and blue."""
    return classifier(path, "N, 3, 16, 16", 3, 9 * np.eye(3, dtype=np.float32))


def settings_of(outcome):
    return {each["name"]: each["value"] for each in outcome.record["photos"]["preprocessing"]}


def predictions(bakeoff, *arguments):
    outcome = bakeoff("predict", *arguments, "--json")
    assert outcome.code == 0, outcome.stderr
    return json.loads(outcome.stdout)["predictions"]


@pytest.fixture
def folder(tmp_path):
    return photos(tmp_path / "photos")


def test_each_stage_is_timed_with_its_share_and_interval(bakeoff, folder, tmp_path):
    outcome = bakeoff.run(
        classifier(tmp_path / "m.onnx"), "--data", folder, "--batch=1,3", backends=BOTH
    ).agreed()

    for row in outcome.rows:
        stages = row["stages"]
        assert sum(stages[name]["seconds"] for name in STAGES) == pytest.approx(stages["total"]["seconds"])
        assert sum(stages[name]["share"] for name in STAGES) == pytest.approx(1)
        assert all(0 < each["low"] < each["seconds"] < each["high"] for each in stages.values())
        assert all(each["samples_ns"] == each["stages_ns"]["inference"] for each in row["slices"])
        assert row["end_to_end"]["low"] <= row["end_to_end"]["value"] <= row["end_to_end"]["high"]
    assert len({each["call"] for each in outcome.rows[0]["slices"]}) > 4
    for words in (
        *STAGES,
        "end to end",
        "From file to answer",
        "--mean 0.485,0.456,0.406",
        "that is a guess",
    ):
        assert words in outcome.stdout
    assert bakeoff("report", "--recompute", bakeoff.record).code == 0


def test_the_model_can_be_timed_alone(bakeoff, folder, tmp_path):
    outcome = bakeoff.run(
        colours(tmp_path / "m.onnx"), "--data", folder, "--pipeline=none", backends=ORT
    ).agreed()
    assert outcome.column("stages") == [{}] and "Preprocessing" in outcome.stdout


def test_the_imagenet_preset_gives_torchvisions_pixels(bakeoff, folder, tmp_path):
    (answer,) = predictions(
        bakeoff, classifier(tmp_path / "m.onnx"), folder / "0.jpg", "--top=3", "--preset=imagenet"
    )
    pixels = (centre_crop(opened(folder / "0.jpg"), 224, 256) / 255 - IMAGENET_MEAN) / IMAGENET_STD
    logits = pixels.mean((0, 1)) @ normal(3, 1000)
    top = np.argsort(-logits)[:3]
    assert [each["class"] for each in answer["outputs"][0]["top"]] == top.tolist()
    probabilities = np.exp(logits[top]) / np.exp(logits).sum()
    assert [each["probability"] for each in answer["outputs"][0]["top"]] == pytest.approx(
        probabilities, rel=1e-3
    )


def test_channels_last_is_told_by_the_shape(bakeoff, folder, tmp_path):
    outcome = bakeoff.run(
        classifier(tmp_path / "m.onnx", "N, 224, 224, 3"), "--data", folder, backends=BOTH
    ).agreed()
    assert (
        settings_of(outcome).items() >= {"layout": "nhwc", "fit": "crop", "mean": "127", "std": "128"}.items()
    )


def test_sources_with_their_channels_at_different_ends_get_the_same_photos(bakeoff, folder, tmp_path):
    sources = [
        classifier(tmp_path / name, shape)
        for name, shape in (("a.onnx", "N, 3, 20, 24"), ("b.onnx", "N, 20, 24, 3"))
    ]
    bakeoff.run(*sources, "--data", folder, backends=ORT).agreed()


SSD = """(uint8[N, H, W, 3] image) => (float[N, 3] means, int64[4] shape) {
    f = Cast<to = 1>(image) means = ReduceMean<axes = [1, 2], keepdims = 0>(f) shape = Shape(image) }"""


def test_a_model_of_open_size_takes_each_photo_at_its_own(bakeoff, folder, tmp_path):
    model = save(tmp_path / "ssd.onnx", SSD)
    for seed in range(2):
        picture(40, 50, seed).save(folder / f"tall{seed}.png")

    outcome = bakeoff.run(model, "--data", folder, backends=BOTH).agreed()
    assert [row["shapes"]["image"] for row in outcome.rows[::2]] == [[1, 71, 97, 3], [1, 50, 40, 3]]

    files = [folder / name for name in ("0.jpg", "tall0.png", "1.jpg")]
    for file, answer in zip(files, predictions(bakeoff, model, *files), strict=True):
        means, shape = answer["outputs"]
        assert (answer["file"], shape["first"][1:3]) == (
            str(file),
            [str(side) for side in opened(file).size[::-1]],
        )
        assert means["mean"] == pytest.approx(np.mean(opened(file)), rel=1e-4)


@pytest.mark.parametrize("flags", ["--size=30x20", "--dim=H=20 --dim=W=30", "--shape=image=1x20x30x3"])
def test_an_open_size_can_be_given(bakeoff, folder, tmp_path, flags):
    outcome = bakeoff.run(
        save(tmp_path / "ssd.onnx", SSD), "--data", folder, *flags.split(), backends=ORT
    ).agreed()
    assert (
        outcome.column("shapes") == [{"image": [1, 20, 30, 3]}] and settings_of(outcome)["fit"] == "stretch"
    )


def test_a_second_input_gets_the_photos_size_beside_a_letterbox(bakeoff, folder, tmp_path):
    model = save(
        tmp_path / "yolo.onnx",
        """(float[N, 3, H, W] input_1, float[N, 2] image_shape) =>
        (float[N, 3, H, W] seen, float[N, 2] size) {
        seen = Relu(input_1) size = Relu(image_shape) }""",
    )
    outcome = bakeoff.run(model, "--data", folder, backends=BOTH).agreed()
    assert outcome.rows[0]["shapes"]["input_1"] == [1, 3, 416, 416]

    seen, size = predictions(bakeoff, model, folder / "0.jpg", "--preset=yolo")[0]["outputs"]
    assert seen["mean"] == pytest.approx(letterbox(opened(folder / "0.jpg"), 416, 416).mean() / 255)
    assert size["first"] == ["71", "97"]
    assert predictions(bakeoff, model, folder / "0.jpg", "--preset=yolo", "--size-order=wh")[0]["outputs"][1][
        "first"
    ] == [
        "97",
        "71",
    ]


def test_a_detector_of_fixed_size_is_stretched_to_it(bakeoff, folder, tmp_path):
    model = save(
        tmp_path / "face.onnx", "(float[1, 3, 240, 320] x) => (float[1, 3, 240, 320] y) { y = Neg(x) }"
    )
    (output,) = predictions(bakeoff, model, folder / "0.jpg", "--preset=ultraface")[0]["outputs"]
    pixels = np.asarray(opened(folder / "0.jpg").resize((320, 240), Image.Resampling.BILINEAR))
    assert output["mean"] == pytest.approx((127 - pixels.mean()) / 128) and output["top"] == []
    outcome = bakeoff.run(model, f"--input=x={folder / '0.jpg'}", backends=ORT).agreed()
    assert settings_of(outcome).items() >= {"size": "320x240", "fit": "stretch"}.items()


@pytest.fixture
def classes(tmp_path):
    for number, name in enumerate(("0 red", "1 green", "2 blue")):
        (tmp_path / "classes" / name).mkdir(parents=True)
        for index, extension in enumerate(("JPG", "png", "webp", "bmp")):
            colour = tuple(200 if channel == number else 20 * index for channel in range(3))
            Image.new("RGB", (30, 20), colour).save(tmp_path / "classes" / name / f"{index}.{extension}")
    return tmp_path / "classes"


def test_broken_photos_are_named_and_counted_and_the_labels_stay_with_the_rest(bakeoff, classes, tmp_path):
    (classes / "0 red/0.JPG").write_bytes((classes / "0 red/0.JPG").read_bytes()[:-9])
    (classes / "1 green/1.png").write_text("<html>404</html>")
    (classes / "2 blue/._0.JPG").write_bytes(b"\0\5\x16\7")
    (classes / "2 blue/Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0")
    shutil.copy(classes / "0 red/1.png", classes / "2 blue/wrong.jpg")

    outcome = bakeoff.run(
        colours(tmp_path / "m.onnx"), "--labels", classes, "--preset=unit", "--batch=2", backends=ORT
    ).agreed()

    assert [each["file"] for each in outcome.record["photos"]["skipped"]] == ["0 red/0.JPG", "1 green/1.png"]
    assert "Skipped 2 of 13 photos: 0 red/0.JPG (it is a JPEG that is cut off)" in outcome.stdout
    assert outcome.rows[0]["accuracy"]["top1"] == pytest.approx(10 / 11)


def test_int8_is_calibrated_on_photos_that_are_then_held_out(bakeoff, classes, tmp_path):
    outcome = bakeoff.run(
        colours(tmp_path / "m.onnx"),
        "--labels",
        classes,
        "--preset=unit",
        "--precision=fp32,int8",
        backends=ORT,
    )
    assert [(row["accuracy"]["samples"], row["accuracy"]["top1"]) for row in outcome.rows] == [(9, 1)] * 2
    outcome = bakeoff.run(
        "m.onnx", "--calibration", classes, "--precision=int8", "--preset=unit", backends=ORT
    )
    assert "calibrated on 12 samples" in outcome.stdout and "from preset unit" in outcome.stdout


def test_predict_names_the_classes_on_any_backend_and_goes_on_past_a_broken_file(bakeoff, classes, tmp_path):
    model, green = colours(tmp_path / "m.onnx"), classes / "1 green/0.JPG"
    (tmp_path / "config.json").write_text(json.dumps({"id2label": {"2": "sky", "1": "grass", "0": "blood"}}))
    answers = predictions(
        bakeoff, model, green, "--preset=unit", "--backend=openvino", "--backend=onnxruntime:host=python"
    )
    assert [each["outputs"][0]["top"][0]["name"] for each in answers] == ["grass"] * 2

    (tmp_path / "names.txt").write_bytes("\ufeffrouge\r\nvert\x1b[2J\r\nbleu\r\n".encode())
    outcome = bakeoff(
        "predict", model, "missing.jpg", green, "--preset=unit", "--class-names=names.txt", "--top=1"
    )
    assert outcome.code == 2 and "missing.jpg: No such file" in outcome.stderr
    assert "vert" in outcome.stdout and "rouge" not in outcome.stdout and "\x1b" not in outcome.stdout

    (tmp_path / "names.txt").write_text("a\nb\nc\nd\n")
    bakeoff("predict", model, green, "--preset=unit", "--class-names=names.txt").refused("4 lines")


OWN = """
from bakeoff.pipelines import pillow

def decode(data, settings):
    return pillow.decode(data, settings)

def preprocess(image, settings):
    return pillow.preprocess(image, settings){}
"""


def test_other_pipelines_race_end_to_end_and_are_judged_on_the_answers(bakeoff, tmp_path):
    folder = photos(tmp_path / "photos", size=(200, 150))
    (tmp_path / "bgr.py").write_text(OWN.format("[::-1]"))
    (tmp_path / "flat.py").write_text(OWN.format(".ravel()"))
    (tmp_path / "absent.py").write_text("import a_package_that_is_absent")
    pipelines = "--pipeline=bakeoff,pillow,reduced,opencv,bgr.py,flat.py,absent.py"

    outcome = bakeoff.run(
        colours(tmp_path / "m.onnx"), "--data", folder, pipelines, "--batch=2", "--filter=box", backends=ORT
    )

    assert outcome.column("status") == [*["ok"] * 4, "mismatch", "failed", "unavailable"], outcome.stdout
    assert [row["agreement"]["gate"] for row in outcome.rows[:4]] == ["numbers", "numbers", "task", "task"]
    assert "(3, 16, 16)" in outcome.rows[5]["reason"] and "pip install" in outcome.rows[6]["reason"]
    timed = outcome.rows[0]["slices"][0]
    assert timed["samples_ns"] == np.sum(list(timed["stages_ns"].values()), axis=0).tolist()


@pytest.mark.parametrize(
    "flags", ["--fit=letterbox --colour=bgr --fill=1,2,3", "--fit=crop --centre=floor", "--fit=crop"]
)
def test_the_pillow_pipeline_gives_the_same_pixels_in_every_fit(bakeoff, folder, tmp_path, flags):
    model = save(
        tmp_path / "m.onnx", "(uint8[N, 21, 30, 3] x) => (uint8[N, 21, 30, 3] y) { y = Identity(x) }"
    )
    outcome = bakeoff.run(model, "--data", folder, "--pipeline=pillow", *flags.split(), backends=ORT).agreed()
    assert outcome.rows[0]["agreement"]["max_abs"] == 0


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--data=photos --size=32", ["--size 32", "16x16"]),
        ("--data=photos --layout=nhwc", ["--layout nhwc", "nchw"]),
        ("--data=photos --fit=native", ["--fit native", "16x16"]),
        ("--data=photos --colour=grey", ["does not allow 1x1x16x16"]),
        ("--data=photos --pipeline=pil", ["opencv, pillow"]),
        ("--data=photos --max-pixels=9", ["0.jpg", "7 other photos"]),
        ("--mean=0.5", ["--mean is for photos"]),
        ("--pipeline=opencv", ["needs photos"]),
    ],
)
def test_a_setting_that_cannot_act_is_refused(bakeoff, folder, tmp_path, flags, words):
    bakeoff.run(colours(tmp_path / "m.onnx"), *flags.split()).refused(*words)


def test_a_model_that_takes_no_pictures_is_refused(bakeoff, folder, double):
    bakeoff.run(double, "--data", folder).refused("photos need an input", '"x" [N, 4]')


def test_python_takes_the_same_settings(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("BAKEOFF_CACHE", str(tmp_path / "cache"))
    record = api.run(
        save(tmp_path / "ssd.onnx", SSD), data=folder, backend="onnxruntime", effort="quick", quiet=True,
        pipeline="pillow", preprocessing={"size": (30, 20), "fit": "crop", "crop_ratio": 0.5},
    )  # fmt: skip
    (row,) = record.results
    assert (row.pipeline, row.shapes["image"]) == ("pillow", [1, 20, 30, 3])
