"""OpenCV's imdecode, resize and blobFromImage. Of its filters only that for `box` antialiases."""

from typing import Any

import cv2
import numpy as np

from bakeoff.pipeline import Preprocessing

FILTERS = {
    "bicubic": cv2.INTER_CUBIC,
    "lanczos": cv2.INTER_LANCZOS4,
    "box": cv2.INTER_AREA,
    "nearest": cv2.INTER_NEAREST,
}


def decode(data: bytes, settings: Preprocessing) -> Any:
    if cv2.getNumThreads() != settings.threads:
        cv2.setNumThreads(settings.threads)
    flags = cv2.IMREAD_GRAYSCALE if settings.colour == "grey" else cv2.IMREAD_COLOR
    image = cv2.imdecode(
        np.frombuffer(data, np.uint8), flags | (0 if settings.exif else cv2.IMREAD_IGNORE_ORIENTATION)
    )
    if image is None:
        raise ValueError("OpenCV cannot decode it")
    return image


def preprocess(image: Any, settings: Preprocessing) -> Any:
    size = settings.resized(image.shape[1], image.shape[0])
    pixels = cv2.resize(image, size, interpolation=FILTERS.get(settings.filter, cv2.INTER_LINEAR))
    if settings.colour == "rgb":
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    pixels = settings.framed(pixels)
    if (settings.dtype, settings.layout) != ("float32", "nchw"):
        return settings.tensor(pixels)
    blob = cv2.dnn.Image2BlobParams()
    blob.mean = [mean / settings.scale for mean in settings.mean]
    blob.scalefactor = [settings.scale / std for std in settings.std]
    return cv2.dnn.blobFromImageWithParams(pixels, blob)
