"""`bakeoff prep` makes Pillow's pixels, to the bit."""

import json
import shutil
import struct

import numpy as np
import pytest
from driving import run_script
from graphs import save
from pictures import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    bmp,
    centre_crop,
    letterbox,
    opened,
    photos,
    picture,
    png,
    resize,
)
from PIL import Image

BYTES = ("--dtype=uint8", "--layout=nhwc")


@pytest.fixture
def prep(bakeoff):
    def tensor(*arguments):
        outcome = bakeoff("prep", *arguments, "--out=out.npy")
        assert outcome.code == 0, outcome.stderr
        return np.load(bakeoff.folder / "out.npy")

    return tensor


@pytest.fixture
def photo(tmp_path):
    picture().save(tmp_path / "photo.jpg")
    return tmp_path / "photo.jpg"


def test_the_default_is_rgb_nchw_float32_from_0_to_1(prep, photo):
    tensor = prep(photo, "--size=40x30", "--fit=stretch")
    expected = (
        np.asarray(opened(photo).resize((40, 30), Image.Resampling.BILINEAR)).transpose(2, 0, 1)[None] / 255
    )
    assert tensor.dtype == np.float32
    np.testing.assert_allclose(tensor, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["bilinear", "bicubic", "lanczos", "hamming", "box", "nearest"])
def test_each_filter_is_pillows_at_any_size(prep, tmp_path, name):
    random = np.random.default_rng(1)
    for seed in range(12):
        source, target = random.integers(1, 160, (2, 2)).tolist()
        image = picture(*source, seed)
        image.save(tmp_path / "a.png")
        tensor = prep("a.png", f"--size={target[0]}x{target[1]}", f"--filter={name}", *BYTES)
        np.testing.assert_array_equal(tensor[0], resize(image, target, Image.Resampling[name.upper()]))
        if name == "bilinear":
            assert np.abs(tensor[0].astype(int) - image.resize(target, Image.Resampling.BILINEAR)).max() <= 1


def test_the_aliased_filter_is_opencvs_bilinear(prep, photo):
    import cv2

    expected = cv2.resize(np.asarray(opened(photo)), (20, 17), interpolation=cv2.INTER_LINEAR)
    assert (
        np.abs(prep(photo, "--size=20x17", "--filter=aliased", *BYTES)[0].astype(int) - expected).max() <= 1
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.jpg", {"subsampling": 0}),
        ("a.jpg", {"subsampling": 1}),
        ("a.jpg", {"subsampling": 2}),
        ("a.jpg", {"progressive": True}),
        ("a.jpg", {"restart_marker_blocks": 3}),
        ("a.png", {}),
        ("a.webp", {}),
        ("a.webp", {"lossless": True}),
        ("a.bmp", {}),
    ],
)
def test_decoding_only_a_crop_changes_no_pixel_in_any_orientation(prep, tmp_path, name, options):
    random = np.random.default_rng(2)
    for orientation in [*range(1, 9)] * 2:
        exif = Image.Exif()
        exif[0x112] = orientation
        picture(*random.integers(30, 300, 2).tolist()).save(tmp_path / name, exif=exif, **options)
        resized = int(random.integers(24, 120))
        tensor = prep(name, "--size=24", "--fit=crop", f"--crop-ratio=24/{resized}", *BYTES)
        np.testing.assert_array_equal(tensor[0], centre_crop(opened(tmp_path / name), 24, resized))


def test_the_orientation_can_be_ignored(prep, tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    picture(20, 10).save(tmp_path / "a.jpg", exif=exif)
    assert (prep("a.jpg").shape, prep("a.jpg", "--exif=ignore").shape) == ((1, 3, 20, 10), (1, 3, 10, 20))


def test_the_imagenet_preset_is_resize_256_crop_224(prep, photo):
    expected = (centre_crop(opened(photo), 224, 256) / 255 - IMAGENET_MEAN) / IMAGENET_STD
    np.testing.assert_allclose(prep(photo, "--preset=imagenet")[0], expected.transpose(2, 0, 1), atol=1e-5)


@pytest.mark.parametrize("size", [(64, 64), (90, 31)])
def test_a_letterbox_keeps_the_aspect_and_fills_with_127(prep, photo, size):
    flags = (photo, f"--size={size[0]}x{size[1]}", "--fit=letterbox")
    np.testing.assert_array_equal(prep(*flags, *BYTES)[0], letterbox(opened(photo), *size))
    coloured = letterbox(opened(photo), *size, fill=(1, 2, 3)).transpose(2, 0, 1)
    np.testing.assert_allclose(prep(*flags, "--fill=1,2,3")[0], coloured / 255, atol=1e-6)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
@pytest.mark.parametrize("colour", ["rgb", "bgr", "gray"])
def test_colours_layouts_and_types(prep, photo, colour, layout):
    image = (
        opened(photo).convert("L" if colour == "gray" else "RGB").resize((37, 21), Image.Resampling.BILINEAR)
    )
    pixels = np.asarray(image).reshape(21, 37, -1)[..., :: -1 if colour == "bgr" else 1].astype(int)
    pixels = pixels.transpose(2, 0, 1) if layout == "nchw" else pixels
    kinds = {
        "uint8": pixels,
        "int8": pixels - 128,
        "int32": pixels,
        "float32": pixels / 255,
        "float16": pixels / 255,
    }
    for dtype, expected in kinds.items():
        tensor = prep(photo, "--size=37x21", f"--color={colour}", f"--layout={layout}", f"--dtype={dtype}")
        assert tensor.dtype == dtype
        np.testing.assert_allclose(tensor[0], expected, atol=1e-3)


@pytest.mark.parametrize(
    "kind",
    [
        "L.jpg",
        "CMYK.jpg",
        "1.png",
        "L.png",
        "LA.png",
        "P.png",
        "RGBA.png",
        "RGBA.webp",
        "1.bmp",
        "P.bmp",
        "RGBA.bmp",
    ],
)
def test_every_mode_becomes_three_channels_whatever_the_files_name(prep, tmp_path, kind):
    mode = kind.split(".")[0]
    image = picture().convert(mode)
    if mode in ("LA", "RGBA", "CMYK"):
        image = Image.merge(mode, [*image.split()[:-1], picture(seed=1).convert("L")])
    image.save(tmp_path / kind)
    misnamed = (tmp_path / kind).rename(tmp_path / "ünïcode photo.GIF")
    np.testing.assert_array_equal(prep(misnamed, *BYTES)[0], opened(misnamed))


def test_an_animation_gives_its_first_frame(prep, tmp_path):
    picture().save(tmp_path / "a.webp", save_all=True, append_images=[picture(seed=1)], lossless=True)
    np.testing.assert_array_equal(prep("a.webp", *BYTES)[0], picture())


def test_sixteen_bits_are_scaled_and_not_clipped(prep, tmp_path):
    (tmp_path / "a.png").write_bytes(png(3, 1, 16, 0, b"\0" + struct.pack(">3H", 300, 32896, 65535)))
    assert prep("a.png", *BYTES)[0, 0].tolist() == [[1] * 3, [128] * 3, [255] * 3]


GREYS = b"".join(bytes([level * 16] * 3) + b"\0" for level in range(16))


@pytest.mark.parametrize(
    ("file", "red"),
    [
        (
            bmp(4, 2, 8, 1, GREYS, bytes([1, 5, 0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 2, 0, 2, 7, 0, 1])),
            [[0, 0, 112, 112], [80, 16, 32, 48]],
        ),
        (bmp(6, 1, 4, 2, GREYS, bytes([3, 0x12, 0, 3, 0x45, 0x60, 0, 1])), [[16, 32, 16, 64, 80, 96]]),
        (
            bmp(1, -2, 16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), struct.pack("<2I", 0xF800, 0x8000)),
            [[255], [131]],
        ),
        (bmp(1, 1, 16, 0, b"", struct.pack("<I", 0x7C00)), [[255]]),
    ],
    ids=["runs of 8 bits", "runs of 4 bits", "top-down 565", "555"],
)
def test_bitmaps_that_pillow_does_not_write(prep, tmp_path, file, red):
    (tmp_path / "a.bmp").write_bytes(file)
    assert prep("a.bmp", *BYTES)[0, ..., 0].tolist() == red


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_reduced_decoding_keeps_the_geometry_and_changes_pixels_a_little(prep, tmp_path, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    picture(25, 19).resize((803, 601)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    exact, reduced = (
        prep("a.jpg", "--size=32", "--fit=crop", *BYTES, *more).astype(int) for more in ([], ["--reduced"])
    )
    assert 0 < np.abs(exact - reduced).mean() < 2.5


def test_several_photos_make_a_batch_and_a_picture_of_it(bakeoff, prep, tmp_path):
    files = sorted(photos(tmp_path / "photos", 5).iterdir())
    expected = np.stack([centre_crop(opened(file), 28, 32) for file in files])
    tensor = prep("photos", "--preset=caffe", "--size=28", "--out=seen.png")
    np.testing.assert_allclose(tensor[:, 0], expected[..., 2] - 103.939, atol=1e-4)
    np.testing.assert_array_equal(Image.open(tmp_path / "seen.png"), expected.reshape(-1, 28, 3))


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "bmp"])
def test_a_file_that_is_cut_off_is_refused_even_below_the_crop(bakeoff, tmp_path, extension):
    file = tmp_path / f"a.{extension}"
    picture(60, 400).save(file)
    file.write_bytes(file.read_bytes()[:-100])
    bakeoff("prep", file, "--size=16", "--fit=crop", "--out=a.npy").refused(file.name, "cut off")
    assert not (tmp_path / "a.npy").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (png(60_000, 60_000, 1, 0, b"\0" * 100), ["60000x60000", "--max-pixels"]),
        (png(2_000_000, 1, 1, 0, b"\0" * 100), ["65,535"]),
        (bmp(50_000, 50_000, 8, 1, GREYS, b"\0\1"), ["50000x50000"]),
        (b"GIF89a" + b"\0" * 20, ["GIF"]),
        (b"\0\0\0\x18ftypheic" + b"\0" * 20, ["HEIC"]),
        (b"<!DOCTYPE html>", ["web page"]),
        (b"version https://git-lfs.github.com/spec/v1", ["Git LFS"]),
        (b"", ["empty"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_what_is_no_usable_photo_is_refused_with_the_cause(bakeoff, tmp_path, content, words):
    (tmp_path / "a.jpg").write_bytes(content)
    bakeoff("prep", "a.jpg", "--size=8", "--out=a.npy").refused("a.jpg", *words)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--fit=crop", ["--size"]),
        ("--size=0x5", ["WIDTHxHEIGHT"]),
        ("--size=8 --fit=squash", ["crop, letterbox, stretch, native"]),
        ("--size=8 --fill=0", ["--fill has no effect"]),
        ("--size=8 --fit=native", ["--size has no effect"]),
        ("--size=8 --fit=crop --crop-ratio=1.14", ["0.1 to 1"]),
        ("--std=0", ["positive"]),
        ("--mean=1,2", ["3 channels"]),
        ("--preset=resnet", ["imagenet"]),
        ("--max-pixels=100", ["97x71"]),
        ("--out=a.txt", [".npy"]),
    ],
)
def test_a_wrong_setting_is_refused(bakeoff, photo, flags, words):
    bakeoff("prep", photo, *flags.split(), "--out=a.npy").refused(*words)


def test_the_photo_itself_is_never_overwritten(bakeoff, tmp_path):
    picture().save(tmp_path / "a.png")
    bakeoff("prep", "a.png", "--size=8", "--out=./a.png").refused("overwrite")


PROCESSORS = {
    "ViT": {"size": 32},
    "CLIP": {"size": {"shortest_edge": 32}, "crop_size": 32},
    "DeiT": {"size": 40, "crop_size": 32},
    "ConvNext": {"size": {"shortest_edge": 32}},
    "MobileNetV2": {"size": {"shortest_edge": 37}, "crop_size": 32},
    "Levit": {"size": {"shortest_edge": 28}, "crop_size": 28},
    "MobileViT": {"size": {"shortest_edge": 37}, "crop_size": 32},
}


def test_a_models_own_config_gives_the_pixels_of_transformers_and_of_timm(prep, tmp_path):
    picture(99, 64).save(tmp_path / "a.png")
    timm_config = {
        "input_size": [3, 32, 32],
        "crop_pct": 0.9,
        "interpolation": "bicubic",
        "mean": [0.1, 0.2, 0.3],
        "std": [0.5] * 3,
    }
    (tmp_path / "timm").mkdir()
    (tmp_path / "timm/config.json").write_text(json.dumps({"pretrained_cfg": timm_config}))
    run_script(
        f"""
        import numpy, timm.data, transformers
        from PIL import Image
        for name, options in {PROCESSORS}.items():
            processor = getattr(transformers, name + "ImageProcessorPil")(**options)
            processor.save_pretrained(name)
            numpy.save(name + "/expected.npy", processor(Image.open("a.png"))["pixel_values"][0])
        numpy.save("timm/expected.npy", timm.data.create_transform(**{timm_config})(Image.open("a.png")))
        """,
        tmp_path,
    )
    # Older files of MobileViT leave the flip of the channels to their class.
    shutil.copytree(tmp_path / "MobileViT", tmp_path / "older")
    config = json.loads((file := tmp_path / "older/preprocessor_config.json").read_bytes())
    del config["do_flip_channel_order"]
    file.write_text(json.dumps(config))
    for name in [*PROCESSORS, "older", "timm"]:
        model = save(
            tmp_path / name / "m.onnx", "(float[N, 3, H, W] x) => (float[N, 3, H, W] y) { y = Relu(x) }"
        )
        expected = np.load(tmp_path / name / "expected.npy")
        np.testing.assert_allclose(prep("a.png", f"--model={model}")[0], expected, atol=1e-5, err_msg=name)
