"""A picture's *print*: the spectrum of its fine detail, at 48 px in grey.

Two prints *match* by their greatest correlation over small shifts, which is about 0.1 for
unrelated photos.
"""

import io
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from handful.core.common.arrays import TINY, Floats, Ints

SIDE = 48
MOST_SHIFT = 8
# Things of one shape in other colours are other things. Strong colours may differ by more.
MOST_TINT, TINT_SHARE = 0.05, 0.15
WARPS = tuple(product((-4, 0, 4), (0.92, 1, 1.09)))  # degrees and zooms, as a hand gives
FINE_WARPS = tuple(product((-4, -2, 0, 2, 4), (0.92, 0.96, 1, 1.045, 1.09)))
EDGE = 6  # pixels that a shift or a tilt may have filled with something else
BLANK = 0.3  # of the usual detail: where there is less, what differs is mostly noise
_AT_ONCE = 32  # pairs, so that their variants stay in the processor's cache

Spectra = NDArray[np.complex64]  # [..., SIDE, SIDE // 2 + 1]
Warps = tuple[tuple[float, float], ...]
Variants = Callable[[Spectra], Spectra]  # [N, ...] to [N, variants, ...]

_PACKED = np.dtype(
    [("tint", np.float32, 4), ("step", np.float32), ("detail", np.int8, (SIDE,) * 2)]
)


class Print(NamedTuple):
    spectrum: Spectra
    tint: Floats  # how red and how blue its middle and its whole are, whatever the exposure


def print_of(picture: Image.Image | bytes) -> Print:
    """Of a picture, or of its thumbnail's JPEG."""
    detail, tint = _detail(
        Image.open(io.BytesIO(picture)) if isinstance(picture, bytes) else picture
    )
    return Print(_spectra(detail), tint)


def packed_print(image: Image.Image) -> bytes:
    """A byte for each pixel, which moves a match by about 0.001 at most."""
    detail, tint = _detail(image)
    step = max(float(np.abs(detail).max()), 1e-9) / 127
    return np.array((tint, step, np.rint(detail / step)), _PACKED).tobytes()


def unpacked(packed: Sequence[bytes]) -> list[Print]:
    """An empty one is the print of a blank picture."""
    blank = bytes(_PACKED.itemsize)
    parts = np.frombuffer(b"".join(one or blank for one in packed), _PACKED)
    spectra = _spectra(parts["detail"] * parts["step"][:, None, None])
    return [*map(Print, spectra, parts["tint"].copy())]


def as_they_are(spectra: Spectra) -> Spectra:
    return spectra[:, None]


def flipped(spectra: Spectra) -> Spectra:
    """Upside down, mirrored, and both."""
    upended = np.roll(spectra[:, ::-1], 1, axis=1)
    return np.stack([upended, upended.conj(), spectra.conj()], axis=1)


def turned(spectra: Spectra) -> Spectra:
    """Its flips, and the four ways in which it can lie on its side."""
    sideways = _spectra(_pictures(spectra).swapaxes(1, 2))
    return np.hstack([flipped(spectra), sideways[:, None], flipped(sideways)])


def warped(spectra: Spectra, warps: Warps = WARPS) -> Spectra:
    """Slightly tilted, nearer or farther."""
    places, shares = _warping(warps)
    flat = _pictures(spectra).reshape(len(spectra), -1)
    pictures = np.einsum("ncwyx,cwyx->nwyx", flat.take(places, axis=1), shares)
    lengths = np.sqrt(np.einsum("nwyx,nwyx->nw", pictures, pictures))
    return _spectra(pictures / np.maximum(lengths, 0.1)[..., None, None])


def matches(
    first: Sequence[Print], second: Sequence[Print], variants: Variants = as_they_are
) -> Floats:
    """How well each of `first` matches the best variant of its partner: 1 for the same picture."""
    found = np.zeros(len(first), np.float32)
    if not first:
        return found
    these, those = (np.array([one.tint for one in some]) for some in (first, second))
    allowed = MOST_TINT + TINT_SHARE * np.abs(these + those) / 2
    alike = np.flatnonzero((np.abs(these - those) - allowed).mean(axis=1) <= 0).tolist()
    shifts = tuple(range(-MOST_SHIFT, MOST_SHIFT + 1))
    alike.sort(key=lambda at: id(second[at]))  # so that a print's variants are seldom made twice
    for start in range(0, len(alike), _AT_ONCE):
        pairs = alike[start : start + _AT_ONCE]
        _, firsts, which = np.unique([id(second[at]) for at in pairs], True, True)
        others = variants(np.array([second[pairs[at]].spectrum for at in firsts]))[which]
        others *= np.array([first[at].spectrum for at in pairs]).conj()[:, None]
        correlations = _pictures(others, shifts)
        found[pairs] = correlations.reshape(len(pairs), -1).max(axis=1)
    return found


def mismatch(one: Print, other: Print) -> float:
    """How far two pictures differ where they differ most, once they are laid over each other.

    0 for one picture, and about 1 where they show other things, however much else they share.
    """
    spectra = other.spectrum[None]
    (ways,) = np.hstack([warped(spectra, FINE_WARPS), turned(spectra)])
    correlations = _pictures(ways * one.spectrum.conj())
    way, row, column = np.unravel_index(correlations.argmax(), correlations.shape)
    down, across = _peak(correlations[way, :, column], row), _peak(correlations[way, row], column)
    turns = np.fft.fftfreq(SIDE)[:, None] * down + np.fft.rfftfreq(SIDE) * across
    laid = (ways[way] * np.exp(2j * np.pi * turns)).astype(np.complex64)
    first, second = _pictures(np.stack([one.spectrum, laid]))
    energy, around = np.square(first) + np.square(second), _blur(2)[EDGE:-EDGE]
    gaps = around @ np.square(first - second) @ around.T
    return float((gaps / (around @ energy @ around.T + BLANK * energy.mean() + TINY)).max())


def _peak(values: Floats, top: np.integer) -> float:
    """Where the parabola through the greatest value and its neighbours is highest."""
    before, at, after = values.take(top + np.arange(-1, 2), mode="wrap")
    return float(top + (after - before) / (2 * (2 * at - before - after) + TINY))


def _detail(image: Image.Image) -> tuple[Floats, Floats]:
    """[SIDE, SIDE] of unit length, and the tint."""
    coloured = image if image.mode == "RGB" else image.convert("RGB")
    small = coloured.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    # Exposure becomes an offset.
    levels = np.log(np.asarray(small).transpose(2, 0, 1).astype(np.float32, order="C") + 16)
    colours, middle = levels[::2] - levels[1], slice(SIDE // 4, -SIDE // 4)
    tint = np.concatenate(
        [part.mean(axis=(1, 2)) for part in (colours, colours[:, middle, middle])]
    )
    detail = np.log(np.asarray(small.convert("L"), np.float32) + 16)
    detail -= _blur(2) @ detail @ _blur(2).T
    detail /= np.sqrt(_blur(4) @ np.square(detail) @ _blur(4).T + 1e-5)
    # Lines right across, such as a horizon or a part's grain, are shared by other scenes.
    detail -= detail.mean(axis=0)
    detail -= detail.mean(axis=1, keepdims=True)
    spectrum = _spectra(detail * _fade())
    spectrum /= np.sqrt(np.abs(spectrum) + 1e-3)  # so that no one outline carries the match
    detail = _pictures(spectrum)
    # A blank picture has only rounding to show, and matches nothing.
    return detail / max(float(np.linalg.norm(detail)), 0.1), tint


# At this size, products with the Fourier matrices are several times as quick as NumPy's FFT.


def _spectra(pictures: Floats) -> Spectra:
    """`rfft2`."""
    down, across = _forward()
    return down @ (pictures @ across).view(np.complex64)


def _pictures(spectra: Spectra, places: tuple[int, ...] = tuple(range(SIDE))) -> Floats:
    """`irfft2`, at these rows and columns."""
    down, across = _backward(places)
    return (down @ spectra).view(np.float32) @ across


@cache
def _forward() -> tuple[Spectra, Floats]:
    waves = np.fft.fft(np.eye(SIDE)).astype(np.complex64)
    return waves, waves[:, : SIDE // 2 + 1].copy().view(np.float32)


@cache
def _backward(places: tuple[int, ...]) -> tuple[Spectra, Floats]:
    parts = np.eye(SIDE + 2).view(np.complex128)  # each real and imaginary part by itself
    down, across = np.fft.ifft(np.eye(SIDE))[[*places]], np.fft.irfft(parts)[:, [*places]]
    return down.astype(np.complex64), np.ascontiguousarray(across, np.float32)


@cache
def _warping(warps: Warps) -> tuple[Ints, Floats]:
    """[4, warps, side, side]: the four pixels that each new one lies between, and their shares."""
    middle, steps = (SIDE - 1) / 2, np.arange(SIDE)
    turns = np.array([np.exp(1j * np.radians(degrees)) / zoom for degrees, zoom in warps])
    places = np.multiply.outer(turns, (steps - middle) + 1j * (steps[:, None] - middle))
    x, y = (np.clip(part + middle, 0, SIDE - 1.001) for part in (places.real, places.imag))
    across = x.astype(np.int64) + np.array([0, 1, 0, 1])[:, None, None, None]
    down = y.astype(np.int64) + np.array([0, 0, 1, 1])[:, None, None, None]
    return down * SIDE + across, ((1 - abs(x - across)) * (1 - abs(y - down))).astype(np.float32)


@cache
def _blur(deviation: float) -> Floats:
    weights = np.exp(-0.5 * np.square(np.subtract.outer(*[np.arange(SIDE)] * 2) / deviation))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@cache
def _fade() -> Floats:
    across = np.sqrt(np.sin(np.pi * (np.arange(SIDE) + 0.5) / SIDE))
    return np.outer(across, across).astype(np.float32)
