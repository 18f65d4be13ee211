"""The TIFFs that Pillow misreads: deep, planar, of many bands, stacks, and RAW files."""

import io
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from PIL import ExifTags, Image, ImageOps

from handful.core.images import stacks
from handful.core.images.depth import eight_bit
from handful.core.images.formats import check_size

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage, TiffPageSeries

_MIN_IS_WHITE, _MIN_IS_BLACK, _RGB = 0, 1, 2  # values of the photometric tag
_SENSOR_VALUES = (32803, 34892)  # the same tag's, for a colour filter array and linear RAW
_ALPHA = (1, 2)  # of the extra samples tag
_OME_COLOUR = re.compile(r'<(?:\w+:)?Channel\b[^>]*\bColor="(-?\d+)"')


def tiff_file(content: bytes) -> "TiffFile":
    import tifffile

    return tifffile.TiffFile(io.BytesIO(content), _multifile=False)


def is_raw(file: "TiffFile") -> bool:
    """NEF, ARW, DNG and others are TIFFs whose first picture is only a small preview."""
    first = file.pages.first
    pages = [first, *(first.pages or ())] if first.subifds else [first]
    return first.is_dng or any(page.keyframe.photometric in _SENSOR_VALUES for page in pages)


@dataclass(frozen=True)
class Scientific:
    """A TIFF whose values are still to be read."""

    file: "TiffFile"
    source: "TiffPage | TiffPageSeries"
    bands: int  # of one ordinary picture: grey or RGB, and perhaps alpha

    @classmethod
    def of(cls, file: "TiffFile") -> Self | None:
        """None for an ordinary picture or document, which Pillow reads well."""
        page = file.pages.first
        grey = page.photometric in (_MIN_IS_WHITE, _MIN_IS_BLACK)
        if not grey and page.photometric != _RGB:
            return None
        deep = page.bitspersample > 8 or page.sampleformat != 1
        bands = (1 if grey else 3) + any(extra in _ALPHA for extra in page.extrasamples[:1])
        if _is_stack(file, deep and grey):
            return cls(file, file.series[0], bands)
        return cls(file, page, bands) if deep or page.samplesperpixel > bands else None

    @property
    def values(self) -> int:
        return self.source.size

    def picture(self) -> Image.Image:
        page = self.file.pages.first
        check_size(page.imagewidth, page.imagelength, self.source.nbytes)
        axes = re.sub("[IQ]", "Z", self.source.axes)  # ImageJ opens unnamed pages as slices
        values = stacks.flattened(self.source.asarray(maxworkers=1), axes)
        if page.photometric != _RGB and values.shape[2] > self.bands:
            image = stacks.composite(values, _colours(self.file), page.bitspersample)
        else:
            image = eight_bit(values[..., : self.bands], page.bitspersample, bool(page.iccprofile))
        # The tag itself: where it is missing, tifffile assumes what viewers don't.
        if page.tags.valueof("PhotometricInterpretation") == _MIN_IS_WHITE and image.mode == "L":
            image = ImageOps.invert(image)
        image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        image.info["icc_profile"] = page.iccprofile
        return image


def _is_stack(file: "TiffFile", deep_grey: bool) -> bool:
    """The pages of a scanned document are no stack, and nor are those of a fax."""
    if not (deep_grey or file.is_imagej or file.is_ome or file.is_shaped or file.is_lsm):
        return False
    return bool(set(file.series[0].axes) - set("YXS"))


def _colours(file: "TiffFile") -> list[stacks.Colour]:
    """The channels' colours, if the file states them."""
    imagej = file.imagej_metadata or {}
    tables = imagej.get("LUTs")
    if isinstance(tables, list):  # each is [3, 256], and ends in its brightest colour
        colours = [(int(lut[0, -1]), int(lut[1, -1]), int(lut[2, -1])) for lut in tables]
    else:
        packed = map(int, _OME_COLOUR.findall(file.ome_metadata or ""))
        colours = [(rgba >> 24 & 255, rgba >> 16 & 255, rgba >> 8 & 255) for rgba in packed]
    if len(set(colours)) > 1:
        return colours
    return list(stacks.USUAL_COLOURS) if imagej.get("mode") == "composite" else []
