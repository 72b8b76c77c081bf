"""Bundles that take photos of any size to their answers, from Python and from C++."""

import json
import subprocess
import sys

import numpy as np
import pytest
from detecting import DECODER, Scene
from driving import ROOT
from graphs import save
from pictures import opened, photos, picture
from PIL import Image
from shipping import WITH_THIS_PYTHON, evaluate, leaks_in, output_of, photo_answer, photo_model, printed, ship

pytestmark = pytest.mark.quick

LETTERBOX = ["--data=photos", "--preset=raw", "--fit=letterbox"]
APPLICATION = r"""
#include <cstdio>
#include "predictor.hpp"

int main(int, char** argv) {
  Predictor predict(argv[1]);
  std::vector<uint8_t> rows(100 * 20, 7);  // Each row of 30 pixels has 10 bytes to spare.
  for (size_t at = 0; at < rows.size(); ++at) rows[at] = at % 100 < 90 && at % 100 % 3 == 1 ? 200 : 30;
  for (const Answer& answer : {predict(argv[2]), predict(rows.data(), 30, 20, 100)})
    std::printf("{\"class\": %d, \"score\": %.8f}\n", answer.number, answer.score);
}
"""


@pytest.fixture
def files(tmp_path):
    """One is turned by its EXIF data."""
    exif = Image.Exif()
    exif[0x112] = 6
    picture(300, 200, 11).save(tmp_path / "turned.jpg", exif=exif)
    picture(40, 5, 12).save(tmp_path / "thin.png")
    picture(64, 64, 13).save(tmp_path / "square.webp", lossless=True)
    return [str(tmp_path / name) for name in ("turned.jpg", "thin.png", "square.webp")]


def test_a_classifier_answers_files_bytes_and_pixels_as_pillow_would(bakeoff, tmp_path, files):
    data = photos(tmp_path / "patients")
    outcome = ship(bakeoff, *photo_model(tmp_path), "--data", data, "--batch=2")
    bundle, wanted = tmp_path / "made", [photo_answer(opened(file)) for file in files]
    # This comes before any use of the bundle, since Python then leaves bytecode with its own paths.
    assert leaks_in(bundle, tmp_path, ROOT, "patients", (data / "0.jpg").read_bytes()[-300:]) == []

    assert printed(sys.executable, bundle / "predict.py", *files) == wanted
    for sample in (
        "open({!r}, 'rb').read()",
        "__import__('PIL.Image').Image.open({!r})",
        "np.asarray(__import__('PIL.Image').Image.open({!r}))",
    ):
        assert evaluate(bundle, f"Predictor()({sample.format(files[1])})") == wanted[1]
    assert "not float64 [8, 8, 3]" in evaluate(bundle, "Predictor()(np.zeros((8, 8, 3)))")
    assert "give its file" in evaluate(
        bundle, "Predictor()(__import__('PIL.Image').Image.new('I;16', (8, 8)))"
    )
    assert "cannot use names.txt: it is not a JPEG" in evaluate(bundle, "Predictor()('names.txt')")
    assert wanted[0]["name"] in bakeoff("predict", bundle, files[0], "--top=1").stdout

    assert outcome.rows[0]["stage_names"] == ["read", "decode", "preprocess", "inference", "postprocess"]
    assert outcome.record["workloads"][0]["ranks_total"]
    assert bakeoff("verify", bundle).code == 0


def test_a_preset_is_enough_and_without_one_nothing_is_guessed(bakeoff, tmp_path, files):
    model, *flags = photo_model(tmp_path)
    ship(bakeoff, model, *flags, backend="onnxruntime:route=pin")
    assert evaluate(tmp_path / "made", f"Predictor()({files})") == [
        photo_answer(opened(file)) for file in files
    ]

    ship(bakeoff, model)
    assert json.loads((tmp_path / "made/task.json").read_bytes())["sample"] == "array"
    assert evaluate(tmp_path / "made", "Predictor()(np.zeros((3, 16, 16), 'f'))")["score"] == pytest.approx(
        1 / 3
    )


def test_a_row_of_values_is_not_taken_for_classes_by_its_shape_alone(bakeoff, tmp_path):
    model = save(tmp_path / "m.onnx", "(float[N, 3, 2, 2] x) => (float[N, 12] y) { y = Flatten(x) }")

    assert "--task confirms it" in ship(bakeoff, model, "--preset=unit").said
    assert not (tmp_path / "made/predict.py").exists()


@pytest.mark.parametrize("head", ["yolox", "sized", "script"])
def test_a_detectors_boxes_are_in_the_photos_own_pixels(bakeoff, tmp_path, head):
    scene = Scene(tmp_path)
    (tmp_path / "head.py").write_text(DECODER)
    flags = [scene.model("yolov8"), "--decode=head.py"] if head == "script" else [scene.model(head)]
    ship(bakeoff, *flags, *LETTERBOX, "--batch=2", "--keep-samples")
    (tmp_path / "head.py").unlink()

    answers = printed(
        sys.executable,
        tmp_path / "made/predict.py",
        *(tmp_path / f"photos/{photo}.png" for photo in range(3)),
    )

    for photo, answer in enumerate(answers):
        best = [box for box in np.argsort(-scene.scores[photo]) if scene.scores[photo, box] > 0.25]
        assert answer["classes"] == scene.classes[photo, best].tolist()
        assert answer["scores"] == pytest.approx(scene.scores[photo, best], abs=1e-5)
        wanted = np.clip(scene.boxes[photo, best], 0, np.tile(scene.sizes[photo], 2))
        assert np.array(answer["boxes"]) == pytest.approx(wanted, abs=0.01)
    assert f"{100 * answers[0]['scores'][0]:.1f}%" in bakeoff("predict", "made", "photos/0.png").stdout


def test_a_segmenters_mask_has_the_photos_size(bakeoff, tmp_path):
    model = save(
        tmp_path / "m.onnx", "(float[N, 3, 32, 32] x) => (float[N, 3, 32, 32] mask) { mask = Identity(x) }"
    )
    photos(tmp_path / "photos")
    ship(bakeoff, model, *LETTERBOX, "--task=segmenter")
    classes = np.repeat([[0, 2], [1, 0]], 32, 0).repeat(64, 1)
    Image.fromarray(np.uint8(255 * np.eye(3)[classes])).save(tmp_path / "flag.png")

    assert evaluate(tmp_path / "made", "Predictor()('flag.png')") == {"mask": classes.tolist()}
    (answer,) = json.loads(bakeoff("predict", "made", "flag.png", "--json").stdout)["predictions"]
    assert {area["class"]: area["share"] for area in answer["areas"]} == {0: 0.5, 1: 0.25, 2: 0.25}


@pytest.mark.extended
def test_pip_installs_it_with_only_its_requirements(bakeoff, tmp_path, files):
    ship(bakeoff, *photo_model(tmp_path), out="My pets (v2)")
    (tmp_path / ".gitignore").write_text("*.so\n*.onnx\n")
    output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path / "app")
    python = tmp_path / "app/bin/python"

    output_of(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-compile",
        "./My pets (v2)",
        cwd=tmp_path,
    )

    assert [
        line.partition("=")[0] for line in (tmp_path / "My pets (v2)/requirements.txt").read_text().split()
    ] == ["onnxruntime", "numpy"]
    assert bakeoff("verify", "My pets (v2)").code == 0
    (tmp_path / "My pets (v2)").rename(tmp_path / "gone")
    assert evaluate(tmp_path / "my_pets__v2", f"Predictor()({files[0]!r})", python) == photo_answer(
        opened(files[0])
    )
    # The machine need not have the libraries for photos.
    loaded = evaluate(tmp_path / "my_pets__v2", "Predictor() and open('/proc/self/maps').read()", python)
    assert {
        "site-packages" in line for line in loaded.splitlines() if "libjpeg" in line or "libhwy" in line
    } == {True}


@pytest.mark.extended
def test_an_application_links_the_cmake_target_and_python_gets_a_library_for_its_machine(
    bakeoff, tmp_path, files
):
    ship(bakeoff, *photo_model(tmp_path), "--batch=2", backend="onnxruntime:route=pin")
    (tmp_path / "app.cpp").write_text(APPLICATION)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(app CXX)\nadd_subdirectory(made)\n"
        "add_executable(app app.cpp)\ntarget_link_libraries(app PRIVATE bundle::predictor)\n"
    )
    for library in tmp_path.glob("made/lib/*/*"):
        library.unlink()
    result = subprocess.run(
        [sys.executable, tmp_path / "made/predict.py", files[0]], capture_output=True, text=True, check=False
    )
    assert result.returncode == 2 and "--target for_python" in result.stderr

    output_of(
        "cmake",
        "-GNinja",
        "-DCMAKE_BUILD_TYPE=Debug",
        "-DCMAKE_CXX_FLAGS_DEBUG=",
        "-S",
        tmp_path,
        "-B",
        tmp_path / "build",
        env=WITH_THIS_PYTHON,
    )
    output_of("cmake", "--build", tmp_path / "build", "--target", "app", "for_python")

    wanted = [photo_answer(opened(files[0])), photo_answer(Image.new("RGB", (30, 20), (30, 200, 30)))]
    assert printed(sys.executable, tmp_path / "made/predict.py", files[0]) == wanted[:1]
    assert printed(tmp_path / "build/app", tmp_path / "made", files[0]) == [
        {"class": each["class"], "score": each["score"]} for each in wanted
    ]
