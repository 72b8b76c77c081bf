"""Detectors: their heads, their labels, their mAP against pycocotools', their gate, and their predictions."""

import json
import re

import numpy as np
import pytest
from detecting import DECODER, SIDE, Scene, lookup_model
from graphs import save
from PIL import Image

ORT = ["onnxruntime"]
PHOTOS = ["--data=photos", "--preset=raw", "--fit=letterbox"]


@pytest.fixture
def scene(bakeoff):
    return Scene(bakeoff.folder)


def figures(row):
    accuracy = row["accuracy"]
    return [each["value"] for each in (accuracy, *accuracy["figures"], *accuracy["classes"])]


@pytest.mark.parametrize(
    "layout",
    ["yolox", "yolov5", "yolov8", "end-to-end", "ssd", "detr", "rt-detr", "counted", "sized", "indexed"],
)
def test_each_head_is_recognised_and_scores_as_pycocotools_does(bakeoff, scene, layout):
    # These logits are too flat to tell whether the last is for no object.
    named = ["--decode=detr"] if layout == "detr" else []
    outcome = bakeoff.run(
        scene.model(layout), *PHOTOS, scene.save_coco(), *named, "--batch=1,2", backends=ORT
    )

    head = "boxes" if layout in ("counted", "sized") else layout
    assert f'The task is "detector" with the head "{head}"' in outcome.agreed().said
    for row in outcome.rows:
        assert figures(row) == pytest.approx(scene.expected(), abs=1e-6)
        assert row["accuracy"]["low"] < row["accuracy"]["value"] < row["accuracy"]["high"] < 1
        assert (row["accuracy"]["metric"], row["accuracy"]["top1"]) == ("map", None)
        assert row["stage_names"][-1] == "postprocess" and row["stages"]["postprocess"]["seconds"] > 0


def test_yolox_has_its_photo_at_the_top_left_in_every_pipeline(bakeoff, scene):
    flags = ["--data=photos", "--preset=yolox", "--pipeline=bakeoff,opencv", scene.save_coco()]
    outcome = bakeoff.run(scene.model("yolox", is_centred=False), *flags, backends=ORT).agreed()
    assert [figures(row) for row in outcome.rows] == [pytest.approx(scene.expected(), abs=1e-6)] * 2


def test_yolo_folders_are_read_as_people_save_them(bakeoff, scene):
    (folder := bakeoff.folder / "labels").mkdir()
    for photo, boxes in enumerate(scene.truths / np.tile(scene.sizes, 2)[:, None]):
        lines = [
            # Every other object is an outline, as in a data set for segmentation.
            [number, x1, y1, x2, y1, x2, y2]
            if place % 2
            else [number, (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1]
            for place, (number, (x1, y1, x2, y2)) in enumerate(
                zip(scene.true_classes[photo], boxes, strict=True)
            )
        ]
        text = "".join(" ".join(map(str, line)) + " \r\n" for line in lines)
        (folder / f"{photo}.txt").write_text(text + "\n", encoding="utf-8-sig")
    (folder / "classes.txt").write_text("cat\ndog\ncow\n")
    model = scene.model("yolov8")

    row = bakeoff.run(model, *PHOTOS, "--labels=labels", backends=ORT).agreed().rows[0]
    assert figures(row) == pytest.approx(scene.expected(crowds=False), abs=1e-6)

    (folder / "4.txt").unlink()
    assert "no file for 1 photo" in bakeoff.run(model, *PHOTOS, "--labels=labels", backends=ORT).said
    (folder / "4.txt").write_text("0 .5 .5 .1 .1\n1 60 40 20 20\n")
    bakeoff.run(model, *PHOTOS, "--labels=labels").refused("4.txt, line 2", "from 0 to 1")


def test_the_boxes_show_how_the_model_numbers_its_classes(bakeoff, scene):
    outputs = scene.outputs("sized")
    outputs["labels"] = np.array([2, 5, 9])[outputs["labels"]]
    model = lookup_model(bakeoff.folder / "m.onnx", outputs, takes_size=True)

    outcome = bakeoff.run(model, *PHOTOS, scene.save_coco(), backends=ORT).agreed()

    assert "the model's classes are the categories' ids" in outcome.said
    assert figures(outcome.rows[0]) == pytest.approx(scene.expected(), abs=1e-6)


def test_a_first_photo_without_objects_does_not_settle_the_unit_of_boxes(bakeoff, scene):
    rows = scene.outputs("end-to-end")["y"]
    rows[..., :4] /= SIDE
    rows[0] = 0
    flags = ["predict", lookup_model(bakeoff.folder / "m.onnx", {"y": rows}), "photos", *PHOTOS[1:], "--json"]

    first, second = json.loads(bakeoff(*flags).stdout)["predictions"][:2]

    best = scene.boxes[1, scene.scores[1].argmax()].clip(0, scene.sizes[1] * 2)
    assert first["boxes"] == [] and second["boxes"][0] == pytest.approx(best, abs=1e-3)


def test_a_reference_that_finds_nothing_vouches_for_no_figure(bakeoff, scene):
    outcome = bakeoff.run(scene.model("yolox"), *PHOTOS, scene.save_coco(), "--decode=yolov5", backends=ORT)
    assert outcome.code == 3 and "finds almost none of the labelled boxes" in outcome.said


def test_labels_and_heads_that_do_not_fit_are_refused(bakeoff, scene):
    model, coco = scene.model("yolov8"), scene.coco()
    turned = [image | {"width": image["height"], "height": image["width"]} for image in coco["images"]]
    for contents, words in (
        (coco | {"images": coco["images"][1:]}, "and not 0.png"),
        (coco | {"images": turned}, "--exif ignore"),
        (coco | {"annotations": []}, "no box"),
        (coco["annotations"], "list of detections"),
    ):
        (bakeoff.folder / "bad.json").write_text(json.dumps(contents))
        bakeoff.run(model, *PHOTOS, "--labels=bad.json").refused("bad.json", words)
    bakeoff.run(model, "--data=photos", scene.save_coco()).refused("cannot rest on a guess", "--preset")
    bakeoff.run(model, *PHOTOS, "--decode=ssd").refused("--decode ssd does not fit", "1x7x189")
    bakeoff.run(model, *PHOTOS, "--decode=yolo").refused("yolox")
    bakeoff.run(model, *PHOTOS, "--task=ranker", scene.save_coco()).refused("those of a detector")
    bakeoff.run(model, *PHOTOS, "--task=other", "--min-score=0.5").refused("--min-score is for a detector")


def test_a_script_decodes_in_the_worker_and_is_timed(bakeoff, scene):
    (script := bakeoff.folder / "head.py").write_text(DECODER)
    flags = [scene.model("yolov8"), *PHOTOS, scene.save_coco(), "--decode=head.py"]

    for row in bakeoff.run(*flags).agreed().rows:
        assert figures(row) == pytest.approx(scene.expected(), abs=1e-6) and "postprocess" in row["stages"]

    script.write_text(DECODER.replace("return corners,", "return corners.T,"))
    bakeoff.run(*flags).refused("head.py", "boxes of shape (4, 189)")


def test_the_gate_passes_jitter_and_names_what_is_lost(bakeoff):
    scene = Scene(bakeoff.folder, 80)
    scene.classes[::8, 0], scene.scores[::8, 0] = 2, 0.99
    scene.classes[(scene.classes == 2) & (scene.scores < 0.99)] = 1
    models, boxes, scores = [scene.model("yolov8")], scene.boxes, scene.scores
    noise = np.random.default_rng(1).normal(size=boxes.shape)
    for name, changed in (
        ("jitter", (boxes + noise / 20, scores + noise[..., 0] / 200)),
        ("ruin", (boxes + noise * 4, scores)),
        ("class", (boxes, scores * (scene.classes != 2))),
    ):
        scene.boxes, scene.scores = changed
        models.append(scene.model("yolov8", f"{name}.onnx", is_int8=True))

    outcome = bakeoff.run(*models, *PHOTOS, "--keep-samples", "--html=page.html", backends=ORT)

    _, jitter, ruin, lost = outcome.rows
    assert outcome.column("status") == ["ok", "ok", "mismatch", "mismatch"], outcome.stdout
    assert (jitter["agreement"]["verdict"], jitter["agreement"]["gate"]) == ("pass", "task")
    assert "AP against the reference" in ruin["reason"]
    assert "loses 10 of the 10 best boxes of class 2" in lost["reason"]
    assert lost["agreement"]["outputs"][0]["task"]["figures"][0]["low"] > 0.8
    assert [int(each["sample"][:-4]) % 8 for each in lost["changed"]] == [0] * 4
    assert (bakeoff.folder / "page.html").read_text().count('src="data:image/png;base64,iVBOR') >= 16

    for photo in range(40, 80):
        (bakeoff.folder / f"photos/{photo}.png").unlink()
    few = bakeoff.run(*models[:2], *PHOTOS, backends=ORT)
    assert (
        few.code == 3 and "40 samples cannot vouch for a lower precision; give --data at least 64" in few.said
    )
    assert few.rows[1]["changed"] == []


def test_a_float_row_that_misses_narrowly_is_judged_by_its_boxes(bakeoff, scene):
    outputs = scene.outputs("yolov8")["y"]
    models = [
        lookup_model(bakeoff.folder / f"{index}.onnx", {"y": outputs * np.float32(1 + error)})
        for index, error in enumerate((0, 2e-4, 1e-3))
    ]

    outcome = bakeoff.run(*models, *PHOTOS, backends=ORT)

    assert [(row["status"], row["agreement"]["gate"]) for row in outcome.rows] == [
        ("ok", "numbers"),
        ("ok", "task"),
        ("mismatch", "numbers"),
    ]
    assert "by less than a factor of 4" in outcome.said
    assert bakeoff.run(*models[:2], *PHOTOS, "--tolerance=1e-4", backends=ORT).code == 1


def test_selected_boxes_may_change_their_order_but_not_their_scores(bakeoff, scene):
    rows = scene.outputs("end-to-end")["y"]
    variants = [rows, rows[:, ::-1].copy(), rows * np.float32([1, 1, 1, 1, 0.6, 1])]
    models = [lookup_model(bakeoff.folder / f"{index}.onnx", {"y": y}) for index, y in enumerate(variants)]

    outcome = bakeoff.run(*models, *PHOTOS, backends=ORT)

    assert outcome.column("status") == ["ok", "ok", "mismatch"]
    assert "by 40% in the median" in outcome.rows[2]["reason"]


def test_another_selection_of_boxes_on_generated_inputs_asks_for_photos(bakeoff):
    text = f"""(float[1, 3, {SIDE}, {SIDE}] x)
        => (int64[1, 5] labels, float[1, 5, 4] boxes, float[1, 5] scores) {{
        flat = Flatten(x)
        first = Slice(flat, start, end, axis)
        faint = Mul(first, faintly)
        all_scores = Add(faint, level)
        scores, chosen = TopK(all_scores, k)
        boxes = Gather(corners, chosen)
        labels = Gather(classes, chosen)
    }}"""
    weights = {"start": [0], "end": [6], "axis": [1], "k": [5], "classes": np.arange(6)}
    weights |= {"faintly": np.float32([0.01] * 4 + [0] * 2)}
    weights |= {"corners": np.float32([[at, at, at + 20, at + 20] for at in range(0, 60, 10)])}
    # The last two boxes nearly tie for the last place, and the two files break that tie differently.
    models = [
        save(bakeoff.folder / name, text, level=np.float32([0.9, 0.8, 0.7, 0.6, 0.5, last]), **weights)
        for name, last in (("a.onnx", 0.499999), ("b.onnx", 0.500001))
    ]

    outcome = bakeoff.run(*models, backends=ORT)

    assert [row["agreement"]["verdict"] for row in outcome.rows] == ["pass", "inconclusive"]
    assert "given real samples with --data" in outcome.rows[1]["agreement"]["reason"]


def test_a_slow_second_model_answers_every_photo_that_is_timed(bakeoff, scene):
    # Quick effort checks answers for a second, which is time for four of the nine photos.
    slow = "import time\n" + DECODER.replace("    rows =", "    time.sleep(0.3)\n    rows =")
    (bakeoff.folder / "slow.py").write_text(slow)
    nudged = {"y": scene.outputs("yolov8")["y"] * np.float32(1 + 1e-6)}
    models = [scene.model("yolov8"), lookup_model(bakeoff.folder / "new.onnx", nudged)]
    bakeoff.run(*models, *PHOTOS, scene.save_coco(), "--decode=slow.py", backends=ORT).agreed()


def test_predict_prints_and_draws_boxes_in_the_photos_own_pixels(bakeoff, scene):
    flags = ["predict", scene.model("yolov8"), "photos/0.png", *PHOTOS[1:]]
    (bakeoff.folder / "names.txt").write_text("cat\ndog\ncow\n")
    order = [place for place in np.argsort(-scene.scores[0]) if scene.scores[0, place] > 0.25]

    found = json.loads(bakeoff(*flags, "--json", "--draw=drawn").stdout)["predictions"][0]

    assert np.array(found["boxes"]) == pytest.approx(scene.boxes[0, order].clip(0, [192, 144] * 2), abs=1e-3)
    assert found["scores"] == pytest.approx(scene.scores[0, order])
    assert found["classes"] == list(scene.classes[0, order])
    drawn = np.asarray(Image.open(bakeoff.folder / "drawn/0.png"))
    left, top, right, bottom = np.rint(found["boxes"][0]).astype(int)
    assert drawn.shape == (144, 192, 3) and drawn[bottom - 1, left:right].any(1).all()
    assert not drawn[bottom - 4, (left + right) // 2].any() and drawn[top, left].any()

    table = bakeoff(*flags, "--class-names=names.txt", "--min-score=0.01").stdout
    assert len(re.findall(r"% +\d +(cat|dog|cow) ", table)) == 9
    bakeoff(*flags, "--draw=photos").refused("0.png")
