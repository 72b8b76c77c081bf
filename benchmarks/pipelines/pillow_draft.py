"""Pillow, told to decode at the least scale that is large enough."""

import io

from PIL import Image

from bakeoff.pipeline import Preprocessing
from bakeoff.pipelines.pillow import preprocess

__all__ = ["decode", "preprocess"]


def decode(data: bytes, settings: Preprocessing) -> Image.Image:
    image = Image.open(io.BytesIO(data))
    image.draft("RGB", settings.resized(*image.size))
    image.load()
    return image
