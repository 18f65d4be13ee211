"""Opening a file with Pillow, in one known format."""

import functools
import importlib
import io
import logging
import warnings

from PIL import Image, ImageFile

from handful.core.images.formats import MAX_PIXELS

# Pillow's own limit is below a phone's largest photo. Ours is checked before any pixel is read.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
# A file is either read, or named with its cause. The decoders' own remarks name no file.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
warnings.filterwarnings("ignore", f".*limit of {MAX_PIXELS} ", Image.DecompressionBombWarning)
for _library in ("PIL", "imagecodecs", "tifffile"):
    logging.getLogger(_library).addHandler(logging.NullHandler())

_PLUGINS = {
    "AVIF": "Avif",
    "JPEG2000": "Jpeg2K",
    "PNG": "Png",
    "PSD": "Psd",
    "TIFF": "Tiff",
    "WEBP": "WebP",
}


@functools.cache
def _load_plugin(kind: str) -> None:
    """Import one format's reader. Left to itself, Pillow imports all of them."""
    Image.preinit()
    if kind == "HEIF":
        import pillow_heif

        pillow_heif.register_heif_opener()
    elif kind in _PLUGINS:
        plugin = importlib.import_module(f"PIL.{_PLUGINS[kind]}ImagePlugin")
        if kind == "PNG":  # Photoshop's edit history can pass the usual limit on one text chunk
            vars(plugin)["MAX_TEXT_CHUNK"] = plugin.MAX_TEXT_MEMORY


def open_as(content: bytes, kind: str) -> ImageFile.ImageFile:
    """Reads the header only."""
    _load_plugin(kind)
    return Image.open(io.BytesIO(content), formats=[kind])


def exif_of(content: bytes, kind: str) -> Image.Exif:
    exif = Image.Exif()
    if kind == "TIFF":  # also those whose pixels Pillow can't read, such as a RAW file's
        exif.load_from_fp(io.BytesIO(content))
    elif block := open_as(content, kind).info.get("exif"):
        exif.load(block)
    return exif
