"""What a drop or a paste carries."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData
from PySide6.QtGui import QImage

from handful.core.errors import HandfulError
from handful.core.images.sources import ImageLike, Source, digest
from handful.core.storage.bases import SUFFIX

NO_PICTURES = "There are no pictures in that. Drop image files, or folders of them."
_UNCOMPRESSED = 100  # as a PNG quality; compressing a photo would hold up the window


def may_carry_images(mime: QMimeData | None) -> bool:
    return mime is not None and (mime.hasUrls() or mime.hasImage())


def local_paths(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


def project_in(mime: QMimeData) -> Path | None:
    paths = local_paths(mime)
    return paths[0] if len(paths) == 1 and paths[0].suffix.lower() == SUFFIX else None


def images_in(mime: QMimeData) -> list[ImageLike]:
    if not may_carry_images(mime):
        raise HandfulError("There is no picture to paste. Copy an image, or image files, first.")
    if paths := local_paths(mime):
        return list(paths)
    if content := _picture(mime):
        return [Source(f"Pasted image {digest(content).hex()[:6]}", content)]
    raise HandfulError(
        "That was a web address, not a picture, and Handful fetches nothing from the web. "
        "Copy the image itself and paste it, or save it and drop the file."
    )


def _picture(mime: QMimeData) -> bytes:
    if mime.hasFormat("image/png"):
        return bytes(mime.data("image/png").data())
    if not mime.hasImage():
        return b""
    buffer = QBuffer()
    QImage(mime.imageData()).save(buffer, "PNG", _UNCOMPRESSED)  # type: ignore[call-overload]
    return bytes(buffer.data().data())
