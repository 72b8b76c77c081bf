"""Fuzzes our parsers with libFuzzer, ASan and UBSan: fuzz.py [SECONDS EACH [PARSER...]].

Seeds are made here, and build/fuzz/PARSER keeps the corpus, the log and what was found.
"""

import gzip
import io
import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build/fuzz"
FORMATS = ROOT / "tests/formats"
GRAPH = """<ir_version: 8, opset_import: ["": 17]> g (int64[N, 2] x, int64[1] s, bool c) => (float[N, 2] y)
<float[3] t = {1, 2, 3}, float k = {0.5}> {
    a = Gather(t, x) q = QuantizeLinear(a, k) d = DequantizeLinear(q, k) r = Reshape(d, s)
    y = If(c) <then_branch = b () => (float[] z) { z = Sigmoid(r) },
               else_branch = e () => (float[] z) { z, i = TopK(r, s) }>
}"""
XML = """<Tests><Test><Model><Name>n</Name><ModelPath>m</ModelPath><Precision>FP16</Precision></Model>
<Dataset><Path>none</Path></Dataset><F><InferenceFramework>Mine</InferenceFramework><BatchSize>2</BatchSize>
<Mode>async</Mode><InputName>x</InputName><InputShape>[1, 3]</InputShape></F></Test></Tests>"""
CONFIG = {
    "id2label": {"0": "cat"}, "size": {"shortest_edge": 256}, "crop_size": 224, "do_center_crop": True,
    "resample": 3, "image_mean": [0.5] * 3, "image_std": [0.5] * 3, "rescale_factor": 0.004,
    "pretrained_cfg": {"input_size": [3, 8, 8], "crop_pct": 0.9, "interpolation": "bicubic", "mean": [0.5]},
}  # fmt: skip


def written(write: Callable[[io.BytesIO], Any]) -> bytes:
    write(file := io.BytesIO())
    return file.getvalue()


def files(folder: Path, pattern: str) -> list[bytes]:
    return [path.read_bytes() for path in folder.glob(pattern)]


def photo(kind: str, mode: str) -> bytes:
    exif = Image.Exif()
    exif[0x112] = 6
    picture = Image.radial_gradient("L").resize((20, 12)).convert(mode)
    return written(lambda file: picture.save(file, kind, exif=exif))


def short_record(text: bytes) -> bytes:
    record = json.loads(text)
    for row in record["results"]:
        row["slices"] = [each | {"samples_ns": each["samples_ns"][:2]} for each in row["slices"][:3]]
    return json.dumps(record, separators=(",", ":")).encode()


def seeds() -> dict[str, list[bytes]]:
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    npy = written(lambda file: np.save(file, np.asfortranarray(array)))
    tensor = onnx.numpy_helper.from_array(array).SerializeToString()
    strings = written(lambda file: np.savez_compressed(file, x=np.array(["a", "bc"])))
    modes = {"BMP": "1 P RGB RGBA", "PNG": "P I;16 RGBA", "JPEG": "L RGB CMYK", "WEBP": "RGBA"}
    return {
        "record": list(map(short_record, files(FORMATS, "**/record.json"))),
        "onnx": [onnx.parser.parse_model(GRAPH).SerializeToString(), tensor],
        "arrays": [npy, gzip.compress(npy), strings, tensor, b"\0\0\x08\1\0\0\0\2ab"],
        "table": [b"1,2,3\n4,5,6\n", b'a;b\n"x;y";1,0\n', "file\tlabel\nb.jpg\t1\na.jpg\t0".encode("utf-16")],
        "photo": [photo(kind, mode) for kind, own in modes.items() for mode in own.split()],
        "settings": files(FORMATS, "*/*.toml"),
        "manifest": files(ROOT, "backends/*/backend.toml"),
        "xml": [XML.encode()],
        "configs": [json.dumps(CONFIG).encode(), *files(FORMATS, "*/bundle/settings.json")],
    }


def survives(parser: str, starts: list[bytes], seconds: str) -> bool:
    folder = BUILD / parser
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(starts):
        (folder / f"corpus/seed-{index}").write_bytes(seed)
    command = [str(BUILD / "tests/fuzz_parsers"), "corpus", f"-max_total_time={seconds}", "-timeout=10"]
    with (folder / "log").open("w") as log:
        environment = os.environ | {"BAKEOFF_FUZZ": parser}
        code = subprocess.run(command, cwd=folder, env=environment, stderr=log, check=False).returncode
    said = (folder / "log").read_text(errors="replace").splitlines()
    print(f"{parser}: {f'see {folder}/log' if code else said[-1]}", flush=True)
    return code == 0


def main(seconds: str = "180", *parsers: str) -> int:
    starts = seeds()
    if unknown := set(parsers) - set(starts):
        sys.exit(f"there is no parser {', '.join(unknown)}; they are: {', '.join(starts)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda name: survives(name, starts[name], seconds), parsers or starts))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
