"""What a file for `--pipeline` is given. It defines two functions, which are timed apart:

def decode(data: bytes, settings: Preprocessing) -> Any
def preprocess(image: Any, settings: Preprocessing) -> numpy.ndarray     # one sample, in the model's layout
"""

from dataclasses import dataclass
from typing import Any

import numpy as np


def _number(text: str) -> float:
    above, _, below = text.partition("/")
    return float(above) / float(below or 1)


@dataclass(frozen=True)
class Preprocessing:
    """Named for the flags. Values for each channel are in the tensor's order."""

    width: int
    height: int
    fit: str
    crop_ratio: float
    centre: str
    filter: str
    fill: tuple[float, ...]
    colour: str
    scale: float
    mean: tuple[float, ...]
    std: tuple[float, ...]
    layout: str
    dtype: str
    exif: bool
    threads: int
    anchor: str = "centre"

    @classmethod
    def from_flags(cls, flags: dict[str, str], threads: int) -> "Preprocessing":
        def per_channel(name: str) -> tuple[float, ...]:
            values = tuple(map(_number, flags.get(name, "0").split(",")))
            return values * 3 if len(values) == 1 and flags["colour"] != "grey" else values

        # A quantised input's step and zero point become part of the mean and std.
        step, zero = map(_number, flags.get("quantise", "1,0").split(","))
        std = tuple(each * step for each in per_channel("std"))
        mean = tuple(each - zero * own for each, own in zip(per_channel("mean"), std, strict=True))
        width, height = map(int, flags["size"].split("x"))
        return cls(
            width, height, flags["fit"], _number(flags.get("crop-ratio", "1")), flags.get("centre", "round"),
            flags.get("filter", "bilinear"), per_channel("fill"), flags["colour"], _number(flags["scale"]),
            mean, std, flags["layout"], flags["dtype"],
            flags.get("exif") != "ignore", threads, flags.get("anchor", "centre"),
        )  # fmt: skip

    def resized(self, width: int, height: int) -> tuple[int, int]:
        """What a photo of this size is resized to, before any crop or bars."""
        across, down = (int(side / self.crop_ratio + 1e-9) for side in (self.width, self.height))
        if self.fit not in ("crop", "letterbox"):
            return across, down
        rounds = self.fit == "crop" and self.width != self.height
        if (width * down > height * across) == (self.fit == "crop"):
            return max(1, (down * width + rounds * height // 2) // height), down
        return across, max(1, (across * height + rounds * width // 2) // width)

    def framed(self, pixels: Any) -> Any:
        """Crops a resized array of height x width [x channels], or puts bars around it."""
        spare = (pixels.shape[0] - self.height, pixels.shape[1] - self.width)
        if min(spare) >= 0:
            top, left = (side // 2 if self.centre == "floor" else round(side / 2) for side in spare)
            return pixels[top : top + self.height, left : left + self.width]
        top, left = (-side // 2 if self.anchor == "centre" else 0 for side in spare)
        canvas = np.full((self.height, self.width, *pixels.shape[2:]), self.fill, np.uint8)
        canvas[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
        return canvas

    def tensor(self, pixels: Any) -> Any:
        """Normalises a framed array and lays it out."""
        values = pixels.reshape(self.height, self.width, -1)
        mean, std = (np.array(each, np.float32) for each in (self.mean, self.std))
        if self.layout == "nchw":
            values, mean, std = values.transpose(2, 0, 1), mean[:, None, None], std[:, None, None]
        if self.dtype == "uint8" and self.scale == 1 and not mean.any() and (std == 1).all():
            return np.ascontiguousarray(values)
        values = values.astype(np.float32, order="C")
        values *= np.float32(self.scale) / std
        values -= mean / std
        if "float" not in self.dtype:
            values = np.rint(values).clip(np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
        return values.astype(self.dtype, copy=False)
