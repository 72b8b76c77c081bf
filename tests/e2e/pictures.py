"""Generated pictures, and the pixels that Pillow makes of them."""

import struct
import zlib

import numpy as np
from PIL import Image, ImageOps

IMAGENET_MEAN, IMAGENET_STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def picture(width=97, height=71, seed=0):
    """Blotches of colour under noise, with hard edges that make a filter overshoot."""
    random = np.random.default_rng(seed)
    blotches = Image.fromarray(random.integers(0, 256, (3, 4, 3), np.uint8)).resize((width, height))
    pixels = np.clip(np.asarray(blotches) + random.normal(0, 25, (height, width, 3)), 0, 255).astype(np.uint8)
    pixels[height // 3 : height // 2, ::5] = 255
    pixels[height // 3 : height // 2, 1::5] = 0
    return Image.fromarray(pixels)


def photos(folder, count=8, size=(97, 71)):
    folder.mkdir(parents=True)
    for seed in range(count):
        picture(*size, seed).save(folder / f"{seed}.jpg")
    return folder


def opened(path):
    return ImageOps.exif_transpose(Image.open(path)).convert("RGB")


def resize(image, size, resample=Image.Resampling.BILINEAR):
    """Across and then down. Since version 13 Pillow goes down first where that saves work."""
    return image.resize((size[0], image.height), resample).resize(size, resample)


def centre_crop(image, side, resized):
    """As torchvision's Resize(resized) and CenterCrop(side)."""
    width, height = (int(resized * each / min(image.size)) for each in image.size)
    left, top = round((width - side) / 2), round((height - side) / 2)
    return np.asarray(resize(image, (width, height)))[top : top + side, left : left + side]


def letterbox(image, width, height, fill=(127, 127, 127)):
    scale = min(width / image.width, height / image.height)
    size = [int(side * scale + 1e-9) for side in image.size]
    canvas = Image.new("RGB", (width, height), fill)
    canvas.paste(resize(image, size), ((width - size[0]) // 2, (height - size[1]) // 2))
    return np.asarray(canvas)


def png(width, height, depth, colour_type, rows):
    """For what Pillow does not write. `rows` have their filter bytes."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in ((b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b""))
    )


def bmp(width, height, bits, coding, table, pixels):
    start = 54 + len(table)
    header = struct.pack("<IiiHHIIiiII", 40, width, height, 1, bits, coding, len(pixels), 0, 0, 0, 0)
    return b"BM" + struct.pack("<III", start + len(pixels), 0, start) + header + table + pixels
