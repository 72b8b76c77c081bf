"""From a JPEG to a 224x224 float tensor on one thread: bakeoff beside Pillow and OpenCV, in one race.

Give it a folder of JPEG photos of about 640 pixels. Two kinds of 12 MP photo are made from them.
"""

import argparse
import itertools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import onnx
import onnx.parser
from bench import ROOT, SCRATCH, Race, median, print_machine, print_table, race
from PIL import Image

LARGE = (4032, 3024)
BLOB, DRAFT = (str(ROOT / "benchmarks/pipelines" / name) for name in ("opencv_blob.py", "pillow_draft.py"))
WHOLE = ("read", "decode", "preprocess")


def enlarged(photos: list[Image.Image]) -> Image.Image:
    return photos[0].resize(LARGE, Image.Resampling.BICUBIC)


def mosaic(photos: list[Image.Image]) -> Image.Image:
    canvas = Image.new("RGB", LARGE)
    corners = itertools.product(range(0, LARGE[0], 420), range(0, LARGE[1], 330))
    for corner, photo in zip(corners, itertools.cycle(photos)):
        canvas.paste(photo, corner)
    return canvas


def large_photos(files: list[Path], make: Callable[[list[Image.Image]], Image.Image]) -> Path:
    folder = SCRATCH / make.__name__
    folder.mkdir()
    photos = [Image.open(file).convert("RGB") for file in files]
    for first in range(min(8, len(photos))):
        make(photos[first:] + photos[:first]).save(folder / f"{first}.jpg", quality=90)
    return folder


def times_s(row: dict[str, Any], stages: tuple[str, ...]) -> dict[tuple[int, int], float]:
    return {
        (each["generation"], each["round"]): sum(median(each["stages_ns"][stage]) for stage in stages) * 1e-9
        for each in row["slices"]
    }


def compare(
    races: list[Race], ours: tuple[str, tuple[str, ...]], peer: tuple[str, tuple[str, ...]]
) -> list[str]:
    """Medians over the rounds that both ran in."""
    pairs = []
    for outcome in races:
        rows = {row["pipeline"]: row for row in outcome.rows}
        own, other = (times_s(rows[name], stages) for name, stages in (ours, peer))
        pairs += [(own[key], other[key]) for key in own.keys() & other.keys()]
    times = [f"{median(side) * 1e3:.3g} ms" for side in zip(*pairs, strict=True)]
    return [*times, f"{median(other / own for own, other in pairs):.2f}"]


def lines(folder: Path, repeats: int) -> Iterator[list[str]]:
    model = SCRATCH / "mean.onnx"
    text = "(float[1, 3, 224, 224] x) => (float[1, 3, 1, 1] y) { y = GlobalAveragePool(x) }"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> mean {text}'), model)

    def races(photos: Path, *pipelines: str) -> list[Race]:
        flags = [f"--data={photos}", f"--pipeline={','.join(pipelines)}", "--preset=imagenet", "--threads=1"]
        return [race(model, *flags, "--effort=quick", backends=["onnxruntime"]) for _ in range(repeats)]

    small = races(folder, "bakeoff", "pillow", "opencv", BLOB)
    after = ("preprocess",)
    yield ["640 px, after decoding", "Pillow + NumPy", *compare(small, ("bakeoff", after), ("pillow", after))]
    yield ["", "OpenCV `blobFromImage`", *compare(small, ("bakeoff", after), (BLOB, after))]
    yield ["640 px, whole", "Pillow + NumPy", *compare(small, ("bakeoff", WHOLE), ("pillow", WHOLE))]
    yield ["", "OpenCV `blobFromImage`", *compare(small, ("bakeoff", WHOLE), (BLOB, WHOLE))]
    yield ["", "OpenCV, the same crop", *compare(small, ("bakeoff", WHOLE), ("opencv", WHOLE))]
    yield ["", "our own decoding alone", *compare(small, ("bakeoff", WHOLE), ("bakeoff", ("decode",)))]
    for make in (enlarged, mosaic):
        photos = large_photos(sorted(folder.glob("*.jpg")), make)
        size_mb = median(file.stat().st_size for file in photos.iterdir()) / 1e6
        large = races(photos, "reduced", "bakeoff", BLOB, DRAFT)
        case = f"12 MP, {make.__name__} ({size_mb:.1f} MB)"
        yield [
            f"{case}, reduced",
            "OpenCV `blobFromImage`",
            *compare(large, ("reduced", WHOLE), (BLOB, WHOLE)),
        ]
        yield ["", "Pillow's draft mode", *compare(large, ("reduced", WHOLE), (DRAFT, WHOLE))]
        yield [f"{case}, exact", "OpenCV `blobFromImage`", *compare(large, ("bakeoff", WHOLE), (BLOB, WHOLE))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    # Whether glibc hands large arrays back after each call depends on a process's history, and costs the
    # peers up to a third of their time. They get their best case.
    os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(1 << 30))
    print_machine()
    print_table(
        ["Photo", "Peer", "bakeoff", "Peer's time", "Peer over bakeoff"],
        lines(arguments.folder, arguments.repeats),
    )


if __name__ == "__main__":
    main()
