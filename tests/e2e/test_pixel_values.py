"""A guess at what a model wants its pixels to be serves for timing, and never for an answer."""

import json

import numpy as np
import pytest
from graphs import save
from pictures import IMAGENET_MEAN, IMAGENET_STD, photos
from PIL import Image
from shipping import PHOTO_CLASSIFIER, PHOTO_WEIGHTS, evaluate, ship, softmax

pytestmark = pytest.mark.quick
ORT = ["onnxruntime"]
GREYS = [40, 110, 180, 250]
NORMALISED = {
    "raw": lambda grey: grey,
    "unit": lambda grey: grey / 255,
    "inception": lambda grey: grey / 127.5 - 1,
    "imagenet": lambda grey: np.mean((grey / 255 - IMAGENET_MEAN) / IMAGENET_STD),
}


def brightness_classifier(path, preset):
    """Names the nearest of GREYS, if its pixels are normalised as the preset says."""
    centres = np.float32([NORMALISED[preset](grey) for grey in GREYS])
    return save(
        path,
        """(float[N, 3, 16, 16] x) => (float[N, 4] logits) {
            m = ReduceMean<axes = [1, 2, 3], keepdims = 0>(x) c = Unsqueeze(m, one)
            d = Sub(c, centres) a = Abs(d) logits = Neg(a) }""",
        one=[1],
        centres=centres,
    )


@pytest.fixture
def greys(tmp_path):
    for number, grey in enumerate(GREYS):
        (tmp_path / f"greys/{number}").mkdir(parents=True)
        for step in range(12):
            Image.new("RGB", (16, 16), (grey - 6 + step,) * 3).save(tmp_path / f"greys/{number}/{step}.png")
    return tmp_path / "greys"


@pytest.mark.parametrize("preset", NORMALISED)
def test_labels_choose_the_preset_that_clearly_wins(bakeoff, greys, tmp_path, preset):
    model = brightness_classifier(tmp_path / "m.onnx", preset)
    outcome = bakeoff.run(model, "--labels", greys, backends=ORT).agreed()

    assert outcome.rows[0]["accuracy"]["top1"] == 1
    assert f"preset {preset}, which the labels bear out" in outcome.said


def test_labels_that_no_preset_bears_out_settle_nothing(bakeoff, greys, tmp_path):
    model = save(
        tmp_path / "m.onnx",
        """(float[N, 3, 16, 16] x) => (float[N, 4] y) {
            m = ReduceMean<axes = [2, 3], keepdims = 0>(x) y = MatMul(m, w) }""",
        w=np.zeros((3, 4), np.float32),
    )
    bakeoff.run(model, "--labels", greys, backends=ORT).refused("The labels do not settle it", "--preset")


@pytest.mark.parametrize(
    "command",
    [
        "predict m.onnx photos/0.jpg",
        "prep photos/0.jpg --model=m.onnx --out=tensor.npy",
        "run m.onnx --data=photos --precision=int8 --effort=quick --backend=onnxruntime",
        "tune m.onnx --data=photos --out=shipped --effort=quick --backend=onnxruntime --threads=1",
    ],
)
@pytest.mark.empty_cache
def test_an_answer_needs_the_values_said_and_the_advice_works(bakeoff, tmp_path, command):
    photos(tmp_path / "photos", 12)
    brightness_classifier(tmp_path / "m.onnx", "unit")

    bakeoff(*command.split()).refused("--preset", "--scale")
    assert not list(bakeoff.cache.glob("artifacts/*"))
    assert bakeoff(*command.split(), "--preset=unit").code != 2


def test_an_array_of_bytes_is_pixels_too(bakeoff, tmp_path):
    labels = np.arange(48) % 4
    np.save(tmp_path / "x.npy", np.broadcast_to(np.uint8(GREYS)[labels, None, None, None], (48, 3, 16, 16)))
    np.save(tmp_path / "y.npy", labels)

    for preset in ("raw", "unit"):
        model = brightness_classifier(tmp_path / f"{preset}.onnx", preset)
        outcome = bakeoff.run(model, "--data=x.npy", "--labels=y.npy", backends=ORT).agreed()
        assert outcome.rows[0]["accuracy"]["top1"] == 1
    bakeoff("predict", model, "x.npy").refused("--scale")
    answers = json.loads(bakeoff("predict", model, "x.npy", "--scale=1/255", "--json").stdout)["predictions"]
    assert [answer["outputs"][0]["top"][0]["class"] for answer in answers] == list(labels)


def test_bytes_are_not_taken_as_they_are_where_another_preset_does_far_better(bakeoff, tmp_path):
    # Unscaled bytes always get the last class. Eight samples cannot prove that to be worse.
    labels = np.array([0, 1, 2, 3, 3, 3, 3, 3])
    np.save(tmp_path / "x.npy", np.broadcast_to(np.uint8(GREYS)[labels, None, None, None], (8, 3, 16, 16)))
    np.save(tmp_path / "y.npy", labels)
    model = brightness_classifier(tmp_path / "m.onnx", "unit")

    bakeoff.run(model, "--data=x.npy", "--labels=y.npy", backends=ORT).refused("The labels do not settle it")


def test_a_bundle_normalises_an_array_of_bytes_as_its_race_did(bakeoff, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 3, 16, 16), np.uint8)
    np.save(tmp_path / "x.npy", pixels)
    model = save(tmp_path / "m.onnx", PHOTO_CLASSIFIER, w=PHOTO_WEIGHTS)

    ship(bakeoff, model, "--data=x.npy", "--preset=imagenet")

    values = (pixels[0] / 255 - np.reshape(IMAGENET_MEAN, (3, 1, 1))) / np.reshape(IMAGENET_STD, (3, 1, 1))
    answer = evaluate(tmp_path / "made", "Predictor()(np.load('x.npy')[0])")
    assert answer["score"] == pytest.approx(softmax(values.ravel() @ PHOTO_WEIGHTS).max(), abs=1e-5)
    assert "uint8" in evaluate(tmp_path / "made", "Predictor()(np.load('x.npy')[0].astype('f'))")


@pytest.mark.parametrize("flags", [["--scale=1/4095"], ["--bits=12", "--preset=unit"]])
def test_a_png_of_16_bits_keeps_them_all(bakeoff, tmp_path, flags):
    model = save(
        tmp_path / "m.onnx", "(float[1, 1, 32, 32] x) => (float[1, 1, 1, 1] y) { y = GlobalAveragePool(x) }"
    )
    values = [2050, 2051]
    for value in values:
        Image.fromarray(np.full((40, 40), value, np.uint16)).save(tmp_path / f"{value}.png")

    bakeoff("predict", model, "2050.png", "--preset=unit").refused("--bits")
    outcome = bakeoff("predict", model, "2050.png", "2051.png", *flags, "--json")
    means = [each["outputs"][0]["mean"] for each in json.loads(outcome.stdout)["predictions"]]
    assert means == pytest.approx(np.array(values) / 4095, abs=2e-5)
