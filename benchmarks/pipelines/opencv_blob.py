"""OpenCV at its quickest: one call, with no antialiasing, no crop ratio and one std for all channels."""

from typing import Any

import cv2
import numpy as np

from bakeoff.pipeline import Preprocessing

cv2.setNumThreads(1)


def decode(data: bytes, settings: Preprocessing) -> Any:
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)


def preprocess(image: Any, settings: Preprocessing) -> Any:
    mean = [mean / settings.scale for mean in settings.mean]
    size = (settings.width, settings.height)
    return cv2.dnn.blobFromImage(image, settings.scale / settings.std[0], size, mean, swapRB=True, crop=True)
