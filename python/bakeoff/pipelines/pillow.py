"""Pillow and NumPy, as torchvision and timm use them."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from bakeoff.pipeline import Preprocessing


def decode(data: bytes, settings: Preprocessing) -> Image.Image:
    image: Image.Image = Image.open(io.BytesIO(data))
    image.load()
    if settings.exif:
        ImageOps.exif_transpose(image, in_place=True)
    return image if image.mode == "RGB" else image.convert("RGB")


def preprocess(image: Image.Image, settings: Preprocessing) -> Any:
    if settings.filter == "aliased":
        raise NotImplementedError("Pillow always antialiases, so it has no --filter aliased")
    if settings.colour == "grey":
        image = image.convert("L")
    pixels = np.asarray(
        image.resize(settings.resized(*image.size), Image.Resampling[settings.filter.upper()])
    )
    return settings.tensor(settings.framed(pixels[..., ::-1] if settings.colour == "bgr" else pixels))
