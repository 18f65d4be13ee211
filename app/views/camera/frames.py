"""A frame as the engine takes it. A `QImage` is plain data, so any thread may call this."""

import io
from datetime import datetime

from PIL import ExifTags, Image
from PySide6.QtGui import QImage

from handful.core.images.sources import Source

FRAME_SIDES = {"whole": 640, "close": 1280, "objects": 1920}


def source_of(frame: QImage, side: int) -> Source:
    """Captured and live frames are encoded alike, so that the model sees them alike."""
    frame = frame.convertToFormat(QImage.Format.Format_RGB888)
    size, pixels = (frame.width(), frame.height()), bytes(frame.constBits())
    image = Image.frombytes("RGB", size, pixels, "raw", "RGB", frame.bytesPerLine())
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    now, exif, encoded = datetime.now(), Image.Exif(), io.BytesIO()
    exif[ExifTags.IFD.Exif] = {  # so that the frames of one burst count as one
        ExifTags.Base.DateTimeOriginal: f"{now:%Y:%m:%d %H:%M:%S}",
        ExifTags.Base.SubsecTimeOriginal: f"{now:%f}",
    }
    image.save(encoded, "JPEG", quality=92, exif=exif)
    return Source(f"Camera {now:%Y-%m-%d %H.%M.%S.%f}"[:-3], encoded.getvalue())
