"""A video clip as the one frame that shows the most."""

import bisect
import functools
import io
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from handful.core.common.arrays import Floats
from handful.core.images.formats import UnreadableImage, check_size

FRAMES_COMPARED = 24
_SIDE = 96  # at which they are compared
_BLOCKS = 12
_BLANK = 8  # grey levels of contrast
_WORTH_SEEKING = 60  # frames; a seek decodes from the key frame before its target
_CHANGED = 0.5  # of a frame's own contrast
_FIXED_CAMERA = 0.15  # the share of a usual frame that may differ from the scene
_CONTAINERS = "mov,avi,matroska,asf,mpeg,mpegts,flv"


@functools.cache
def _opencv() -> ModuleType:
    # A playlist in a clip's clothing must not make FFmpeg open other files or addresses.
    options = f"format_whitelist;{_CONTAINERS}|protocol_whitelist;none"
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = options
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    try:
        import cv2
    except ModuleNotFoundError as error:  # the Mac app leaves it out, for its licence
        raise UnreadableImage(
            "This copy of Handful can't read video. Save a frame as a picture, "
            "or use Handful's Python package."
        ) from error
    return cv2


@contextmanager
def _capture(content: bytes) -> Iterator[Any]:
    cv2, stream = _opencv(), io.BytesIO(content)
    capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        check_size(*map(capture.get, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)))
        yield capture
    finally:
        capture.release()


def _times(content: bytes) -> list[float]:
    """Of every frame, in milliseconds. A clip's rate may vary, so its header can't tell them."""
    cv2 = _opencv()
    with _capture(content) as capture:
        capture.set(cv2.CAP_PROP_FORMAT, -1)  # packets, which are not decoded
        return sorted(capture.get(cv2.CAP_PROP_POS_MSEC) for _ in iter(capture.grab, False))


def _frames(
    content: bytes, times: Sequence[float], numbers: Sequence[int]
) -> Iterator[tuple[Image.Image, float]]:
    """Upright frames with their times in seconds, as far as the clip goes."""
    cv2, now = _opencv(), -math.inf
    with _capture(content) as capture:
        for number in numbers:
            if number - bisect.bisect(times, now) > _WORTH_SEEKING:
                now = _seek(capture, times[number])
            while now < times[number] and (later := _next_time(capture)) < math.inf:
                now = later
            read, frame = capture.retrieve()
            if not read:
                return
            yield Image.fromarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)), now / 1000


def _next_time(capture: Any) -> float:
    return capture.get(_opencv().CAP_PROP_POS_MSEC) if capture.grab() else math.inf


def _seek(capture: Any, time: float) -> float:
    """Go to a frame that is no later than `time`, and return its own.

    OpenCV counts on from a key frame at the mean rate, and so overshoots where frames are few.
    """
    early = 0.0
    while True:
        capture.set(_opencv().CAP_PROP_POS_MSEC, max(0, time - early))
        if (reached := _next_time(capture)) <= time or early >= time:
            return reached
        early = 2 * early or 250


def _spread(content: bytes, count: int) -> tuple[list[float], list[int]]:
    """Every frame's time, and the numbers of some from the first to the last."""
    times = _times(content) or [0]
    moments = np.linspace(times[0], times[-1], count)
    return times, sorted({bisect.bisect(times, moment) - 1 for moment in moments})


def spread_frames(content: bytes, count: int) -> list[Image.Image]:
    return [image for image, _ in _frames(content, *_spread(content, count))]


def best_frame(content: bytes) -> tuple[Image.Image, float]:
    """The frame, and its time in seconds. It depends on the pixels alone, not on any class."""
    times, numbers = _spread(content, FRAMES_COMPARED)
    small = [
        np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
        for image, _ in _frames(content, times, numbers)
    ]
    if small:
        for found in _frames(content, times, [numbers[_most_telling(np.stack(small))]]):
            return found
    raise UnreadableImage(
        "The video is damaged, cut short, or holds no picture that Handful can read. "
        "Save it again as MP4."
    )


def _most_telling(frames: Floats) -> int:
    """From a fixed camera, the frame in which most has entered the scene; else the sharpest."""
    # Between blocks, so that a dark frame's noise is no contrast.
    blocks = frames.reshape(len(frames), _BLOCKS, -1, _BLOCKS, _SIDE // _BLOCKS, 3).mean(
        axis=(2, 4)
    )
    contrast = blocks.std(axis=(1, 2)).mean(axis=1)
    # Fades and the first frames before the exposure settles show little, and differ the most.
    usable = np.flatnonzero(contrast >= 0.4 * np.median(contrast))
    if np.median(contrast) < min(_BLANK, 0.4 * contrast.max()):  # mostly blank
        usable = np.flatnonzero(contrast >= 0.5 * contrast.max())
    frames = frames[usable]
    changed = _changed_shares(frames)
    if np.quantile(changed, 0.25) <= _FIXED_CAMERA and changed.max() > 0:
        return int(usable[changed.argmax()])
    sharpness = sum(np.square(np.diff(frames, axis=axis)).mean(axis=(1, 2, 3)) for axis in (1, 2))
    return int(usable[np.argmax(sharpness)])


def _changed_shares(frames: Floats) -> NDArray[np.floating]:
    """How much of each frame differs from the usual scene, whatever its exposure."""
    centred = frames - np.median(frames, axis=(1, 2), keepdims=True)
    levelled = centred / (np.abs(centred).mean(axis=(1, 2, 3), keepdims=True) + 4)
    difference = np.abs(levelled - np.median(levelled, axis=0)).max(axis=3)
    return (difference > _CHANGED).mean(axis=(1, 2))
