"""Pictures to try the app on: two classes, and one picture for each library that decodes."""

import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from numpy.typing import NDArray
from PIL import Image, ImageDraw

_SIDE = 96


def _disc(colour: str, size: int) -> Image.Image:
    image = Image.new("RGB", (_SIDE, _SIDE), "white")
    ImageDraw.Draw(image).ellipse((8, 8, 70 + 2 * size, 70 + 2 * size), colour)
    return image


def write_samples(folder: Path) -> None:
    """`shots/` holds a folder for each class. In `inbox/`, a file's name begins with its class."""
    inbox = folder / "inbox"
    inbox.mkdir()
    for name, colour in (("red", "#d03020"), ("blue", "#2040d0")):
        (folder / "shots" / name).mkdir(parents=True)
        for size in (0, 2, 4, 8, 10):
            _disc(colour, size).save(folder / "shots" / name / f"{size}.png")
        _disc(colour, 6).save(inbox / f"{name}.png")
    red = _disc("#d03020", 6)
    pillow_heif.register_heif_opener()
    for suffix in ("jpg", "webp", "avif", "heic", "jp2", "bmp"):
        red.save(inbox / f"red.{suffix}")
    pixels = np.asarray(red)
    deep = pixels.astype(np.uint16) * np.uint16(257)
    (inbox / "red.deep.png").write_bytes(imagecodecs.png_encode(deep))
    (inbox / "red.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels))
    for compression in ("lzw", "zlib", "zstd", "jpeg2000"):
        tifffile.imwrite(inbox / f"red.{compression}.tif", deep, compression=compression)
    _write_raw(inbox / "red.dng", pixels)
    if sys.platform != "darwin":  # that app has no OpenCV
        _write_clip(inbox / "red.mp4", pixels)


def _write_raw(path: Path, pixels: NDArray[np.uint8]) -> None:
    linear = (pixels / 255) ** 2.2 * 65535
    mosaic = linear[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = linear[::2, ::2, 0], linear[1::2, 1::2, 2]
    version, neutral = (50706, "B", 4, (1, 4, 0, 0), True), (50728, "2I", 3, (1,) * 6, True)
    pattern = [(33421, "H", 2, (2, 2), True), (33422, "B", 4, (0, 1, 1, 2), True)]
    tags = [version, neutral, *pattern]
    tifffile.imwrite(path, mosaic.astype(np.uint16), photometric="cfa", extratags=tags)


def _write_clip(path: Path, pixels: NDArray[np.uint8]) -> None:
    import cv2

    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, (_SIDE, _SIDE))
    for _ in range(5):
        writer.write(pixels[..., ::-1].copy())
    writer.release()
