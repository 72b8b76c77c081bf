"""Detectors with known boxes. A photo's grey level is its number, by which a model looks up its outputs."""

import contextlib
import io
import json

import numpy as np
from graphs import save
from PIL import Image

SIDE, CLASSES, ROWS = 96, 3, 20
CATEGORIES = [{"id": 2, "name": "cat"}, {"id": 5, "name": "dog"}, {"id": 9, "name": "cow"}]
SIZES = [(192, 144), (120, 160), (48, 48)]
CELLS = np.array(
    [(x, y, step) for step in (8, 16, 32) for y in range(SIDE // step) for x in range(SIDE // step)]
)
DECODER = """
import numpy as np

def decode(outputs):
    rows = outputs[0].T
    corners = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
    return corners, rows[:, 4:].max(1), rows[:, 4:].argmax(1)
"""


def lookup_model(path, outputs, takes_size=False, is_int8=False):
    """`outputs` has an array for each name, with a row for each photo."""
    kinds = {"float32": "float", "int64": "int64"}
    ports = ", ".join(
        f"{kinds[table.dtype.name]}[N, {', '.join(map(str, table.shape[1:]))}] {name}".replace(", ]", "]")
        for name, table in outputs.items()
    )
    text = f"""(float[N, 3, {SIDE}, {SIDE}] x{", int64[N, 2] orig_target_sizes" * takes_size}) => ({ports}) {{
        flat = Flatten(x)
        grey = Gather<axis = 1>(flat, middle)
        wide = Cast<to = 1>(zero)
        nothing = ReduceSum<keepdims = 0>(wide)
        level = Add(grey, nothing)
        number = Cast<to = 7>(level)
        {" ".join(f"{name} = Gather({name}_table, number)" for name in outputs)}
    }}"""
    tables = {f"{name}_table": table for name, table in outputs.items()}
    zero = np.zeros((1, 1), np.int8 if is_int8 else np.int32)
    return save(path, text, middle=np.int64(SIDE * (SIDE // 2) + SIDE // 2), zero=zero, **tables)


def grey_photos(folder, count):
    folder.mkdir()
    sizes = [SIZES[number % len(SIZES)] for number in range(count)]
    for number, size in enumerate(sizes):
        Image.new("RGB", size, (number,) * 3).save(folder / f"{number}.png")
    return sizes


class Scene:
    """Its objects lie in separate cells of a grid, so that suppression leaves every box that is found."""

    def __init__(self, folder, count=9):
        self.folder, self.sizes = folder, grey_photos(folder / "photos", count)
        random = np.random.default_rng(0)
        cells = np.array([(x, y, x, y) for y in range(3) for x in range(3)])
        corners = (cells + np.array([0.1, 0.1, 0.9, 0.9]) + random.uniform(-0.1, 0.1, (count, 9, 4))) / 3
        self.truths = corners * np.tile(self.sizes, 2)[:, None]
        self.true_classes = random.integers(0, CLASSES, (count, 9))
        self.boxes = (
            self.truths + random.normal(0, 0.012, self.truths.shape) * np.tile(self.sizes, 2)[:, None]
        )
        self.classes = np.where(random.random((count, 9)) < 0.15, 0, self.true_classes)
        self.scores = random.uniform(0.05, 0.95, (count, 9))

    def coco(self, crowds=True):
        """The last object of each photo is a crowd."""
        return {
            "images": [
                {"id": photo, "file_name": f"{photo}.png", "width": width, "height": height}
                for photo, (width, height) in enumerate(self.sizes)
            ],
            "categories": CATEGORIES,
            "annotations": [
                self._entry(photo, box, self.true_classes[photo, place])
                | {"id": 1 + 9 * photo + place, "area": 1, "iscrowd": int(crowds and place == 8)}
                for photo, boxes in enumerate(self.truths)
                for place, box in enumerate(boxes)
            ],
        }

    @staticmethod
    def _entry(photo, box, number):
        return {
            "image_id": photo,
            "category_id": CATEGORIES[number]["id"],
            "bbox": [*box[:2], *(box[2:] - box[:2])],
        }

    def save_coco(self, **options):
        (self.folder / "boxes.json").write_text(json.dumps(self.coco(**options)))
        return "--labels=boxes.json"

    def expected(self, **options):
        """Returns pycocotools' mAP, its mAP at IoU 0.5, and each class's AP."""
        from pycocotools.coco import COCO
        from pycocotools.cocoeval import COCOeval

        found = [
            self._entry(photo, box, self.classes[photo, place]) | {"score": self.scores[photo, place]}
            for photo, boxes in enumerate(self.boxes)
            for place, box in enumerate(boxes)
        ]
        with contextlib.redirect_stdout(io.StringIO()):
            truth = COCO()
            truth.dataset = self.coco(**options) | {"info": {}}
            truth.createIndex()
            scoring = COCOeval(truth, truth.loadRes(found), "bbox")
            scoring.evaluate()
            scoring.accumulate()
            scoring.summarize()
        return [*scoring.stats[:2], *scoring.eval["precision"][..., 0, -1].mean((0, 1))]

    def in_tensor(self, is_centred=True):
        """Returns the found boxes in the pixels of a letterbox."""
        sizes = np.array(self.sizes)
        scales = SIDE / sizes.max(1, keepdims=True)
        bars = (SIDE - sizes * scales) // 2 * is_centred
        return self.boxes * scales[:, None] + np.tile(bars, 2)[:, None]

    def outputs(self, head, is_centred=True):
        """Each head that needs suppression also gets a weaker copy of every box."""
        corners, scores, classes = self.in_tensor(is_centred), self.scores[..., None], self.classes
        if head in ("yolox", "yolov5", "yolov8", "ssd"):
            corners, classes = np.concatenate([corners, corners + 0.3], 1), np.tile(classes, 2)
            scores = np.concatenate([scores, scores / 2], 1)
        centres = np.concatenate(
            [corners[..., :2] + corners[..., 2:], corners[..., 2:] - corners[..., :2]], 2
        )
        centres[..., :2] /= 2
        hot = np.eye(CLASSES)[classes]
        count, rows = classes.shape

        def padded(values, length):
            return np.pad(values, [(0, 0), (0, length - rows), (0, 0)])

        cells = CELLS[:rows]
        offsets = [centres[..., :2] / cells[:, 2:] - cells[:, :2], np.log(centres[..., 2:] / cells[:, 2:])]
        raw = padded(np.concatenate([*offsets, scores, hot], 2), len(CELLS))
        raw[:, rows:, 2:4] = -1
        swapped, logits = corners[..., [1, 0, 3, 2]], np.log(hot * scores + 1e-9)
        chosen = np.stack([classes * 0, classes, classes * 0 + np.arange(rows)], 2)
        outputs = {
            "yolox": {"y": raw},
            "yolov5": {"y": padded(np.concatenate([centres, scores, hot], 2), 3 * len(CELLS))},
            "yolov8": {
                "y": padded(np.concatenate([centres, scores * hot], 2), len(CELLS)).transpose(0, 2, 1)
            },
            "end-to-end": {"y": padded(np.concatenate([corners, scores, classes[..., None]], 2), ROWS)},
            "ssd": {"scores": np.concatenate([1 - scores, scores * hot], 2), "boxes": corners / SIDE},
            "detr": {
                "logits": np.concatenate([logits, np.log(1 - scores)], 2) + 5,
                "pred_boxes": centres / SIDE,
            },
            "rt-detr": {"logits": logits - np.log(1 - hot * scores), "pred_boxes": centres / SIDE},
            "counted": {
                "a": padded(swapped / SIDE, ROWS),
                "b": padded(classes[..., None] * 1.0, ROWS)[..., 0],
                "c": padded(scores, ROWS)[..., 0] + (np.arange(ROWS) >= rows),
                "d": np.full(count, float(rows)),
            },
            "sized": {"labels": self.classes, "boxes": self.boxes, "scores": self.scores},
            "indexed": {"boxes": swapped, "scores": (scores * hot).transpose(0, 2, 1), "indices": chosen},
        }[head]
        return {
            name: each.astype("f" if each.dtype.kind == "f" else np.int64) for name, each in outputs.items()
        }

    def model(self, head, name="m.onnx", is_centred=True, **options):
        return lookup_model(self.folder / name, self.outputs(head, is_centred), head == "sized", **options)
