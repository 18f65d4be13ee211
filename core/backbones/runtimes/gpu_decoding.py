"""Plain JPEGs to a network's pixels on a GPU, close to those that Pillow gives on a CPU."""

import functools
import io
import logging
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from handful.core.common.arrays import Pixels
from handful.core.images.decoding import decode
from handful.core.images.plain_jpegs import Layout, PlainJpeg, plain_jpeg

# The A100, the H100 and their successor have engines for JPEG. Other cards unpack each file on one
# core of the CPU, and would be slower than Pillow on all of them.
WITH_ENGINES = ((8, 0), (9, 0), (10, 0), (10, 3))
PIXELS_AT_ONCE = 100_000_000
MOST_ERROR = 1.0  # in levels, as the mean over a trial picture

_T = Image.Transpose
# Whether rows and columns change places, and which axes are then reversed.
_TURNS = {
    _T.FLIP_LEFT_RIGHT: (False, [3]),
    _T.ROTATE_180: (False, [2, 3]),
    _T.FLIP_TOP_BOTTOM: (False, [2]),
    _T.TRANSPOSE: (True, []),
    _T.ROTATE_270: (True, [3]),
    _T.TRANSVERSE: (True, [2, 3]),
    _T.ROTATE_90: (True, [2]),
}
_LUMA = (0.299, 0.587, 0.114)

_log = logging.getLogger(__name__)


@functools.cache
def decoder_of_this_gpu() -> "GpuDecoder | None":
    if torch.cuda.is_available() and torch.cuda.get_device_capability() in WITH_ENGINES:
        return tried_decoder(torch.device("cuda"))
    return None


def tried_decoder(device: torch.device) -> "GpuDecoder | None":
    """A decoder that has been seen to give Pillow's pixels, if there is one."""
    patches = np.random.default_rng(0).integers(64, 192, (16, 16, 3), np.uint8)
    Image.fromarray(patches).resize((64, 64)).save(file := io.BytesIO(), "JPEG", subsampling=2)
    trial, expected = plain_jpeg(file.getvalue(), 64), np.asarray(decode(file.getvalue(), 64), int)
    assert trial is not None
    for blends in (False, True):
        decoder = GpuDecoder(device, blends)
        (pixels,) = decoder.pixels([trial], 64)
        if pixels is not None and np.abs(pixels - expected).mean() < MOST_ERROR:
            return decoder
    _log.info("JPEGs are decoded on the CPU, as %s does not give the same pixels", device)
    return None


class GpuDecoder:
    """`blends` makes up for nvJPEG, which repeats a shared colour where Pillow interpolates."""

    def __init__(self, device: torch.device, blends: bool) -> None:
        self._device, self._blends = device, blends
        self._lock = threading.Lock()
        self._stream: torch.cuda.Stream | None = None

    def pixels(self, jpegs: Sequence[PlainJpeg], side: int) -> list[Pixels | None]:
        """Each upright and squashed to [side, side, 3], or None if it could not be done."""
        return [one for some in _portions(jpegs) for one in self._tried(some, side)]

    def _tried(self, jpegs: Sequence[PlainJpeg], side: int) -> Sequence[Pixels | None]:
        try:
            with self._lock:
                return self._decoded(jpegs, side)
        except Exception as error:  # a damaged file, a full GPU, or a torchvision without nvJPEG
            _log.info("Not decoded on the GPU: %s", str(error))
        # One bad file must not change the others' pixels.
        return [None] if len(jpegs) == 1 else [self._tried([one], side)[0] for one in jpegs]

    @torch.inference_mode()
    def _decoded(self, jpegs: Sequence[PlainJpeg], side: int) -> list[Pixels]:
        from torchvision.io import decode_jpeg

        alike = defaultdict(list)
        for index, jpeg in enumerate(jpegs):
            alike[jpeg.layout].append(index)
        files = [torch.frombuffer(bytearray(jpeg.content), dtype=torch.uint8) for jpeg in jpegs]
        pixels: dict[int, Tensor] = {}
        with self._own_stream():
            pictures = decode_jpeg(files, "RGB", self._device)
            for layout, indices in alike.items():
                planes = torch.stack([pictures[index] for index in indices])
                pixels.update(zip(indices, self._squashed(planes, layout, side), strict=True))
            return list(torch.stack([pixels[index] for index in range(len(jpegs))]).cpu().numpy())

    def _own_stream(self) -> "torch.cuda.StreamContext | nullcontext[None]":
        """`decode_jpeg` writes without waiting for work that still uses its stream's memory."""
        if self._device.type != "cuda":
            return nullcontext()
        self._stream = self._stream or torch.cuda.Stream(self._device)
        self._stream.synchronize()
        return torch.cuda.stream(self._stream)

    def _squashed(self, planes: Tensor, layout: Layout, side: int) -> Tensor:
        """uint8 [N, 3, height, width] to uint8 [N, side, side, 3], rounding where Pillow does."""
        if planes.shape[1:] != (3, layout.height, layout.width):
            raise ValueError("the picture has another size than its header says")
        x = planes.float()
        if layout.scale > 1:  # decoding at a reduced scale gives the means of squares
            x = _in_levels(functional.avg_pool2d(x, layout.scale, ceil_mode=True))
        if self._blends and layout.blended != (1, 1):
            x = _in_levels(_blended(x, layout.blended))
        if layout.turn is not None:
            swapped, reversed_axes = _TURNS[layout.turn]
            x = (x.transpose(2, 3) if swapped else x).flip(reversed_axes)
        for size in ((x.shape[2], side), (side, side)):
            x = _in_levels(functional.interpolate(x, size, mode="bicubic", antialias=True))
        return x.to(torch.uint8).permute(0, 2, 3, 1)


def _portions(jpegs: Sequence[PlainJpeg]) -> Iterator[Sequence[PlainJpeg]]:
    largest = max((one.layout.height * one.layout.width for one in jpegs), default=1)
    count = max(1, PIXELS_AT_ONCE // largest)
    return (jpegs[start : start + count] for start in range(0, len(jpegs), count))


def _in_levels(x: Tensor) -> Tensor:
    return x.round_().clamp_(0, 255)


def _blended(x: Tensor, sharing: tuple[int, int]) -> Tensor:
    red, green, blue = (plane * share for plane, share in zip(x.split(1, 1), _LUMA, strict=True))
    luma = red + green + blue
    colours = functional.avg_pool2d(x - luma, sharing, ceil_mode=True)
    stretched = functional.interpolate(colours, scale_factor=sharing, mode="bilinear")
    return luma + stretched[:, :, : x.shape[2], : x.shape[3]]
