"""Pictures read from the originals as they come into sight, so that none needs storing."""

from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Generic, TypeVar

from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from handful.core.images.decoding import THUMBNAIL_SIDE, decode, thumbnail
from handful.core.images.motion import cropped
from handful.core.images.sources import Source, UnreadableImage, source_at

T = TypeVar("T")

Key = tuple[str, object]

TILE_SIDE = 384
PREVIEW_SIDE = 1400
DETAIL_SIDE = 5000  # so that there is detail to zoom in on


def as_qimage(image: Image.Image) -> QImage:
    pixels = image.tobytes()
    borrowed = QImage(pixels, *image.size, 3 * image.width, QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)


class Loader(QObject, Generic[T]):
    """Keeps the last `keep` pictures. Asks that scrolled out of sight are forgotten unread."""

    loaded = Signal()

    def __init__(
        self, parent: QObject, make: Callable[[bytes], T], keep: int, at_once: int
    ) -> None:
        super().__init__(parent)
        self._make, self._keep, self._at_once = make, keep, at_once
        self._ready: OrderedDict[Key, T | None] = OrderedDict()
        self._wanted: dict[Key, str | Source] = {}
        self._reading: dict[Key, Future[T | None]] = {}
        self._pool = pool = ThreadPoolExecutor(2, thread_name_prefix="pictures")
        self.destroyed.connect(lambda: pool.shutdown(wait=False, cancel_futures=True))
        # Polled, since a signal from the pool could arrive after the page has gone.
        self._timer = QTimer(self, interval=25)
        self._timer.timeout.connect(self._collect)

    def get(self, image: str | Source, version: object = None) -> T | None:
        """The picture if it is ready. If not, `loaded` follows. Another `version` is read anew."""
        key = path_of(image), version
        if key in self._ready:
            self._ready.move_to_end(key)
            return self._ready[key]
        if key not in self._reading:
            self._wanted.pop(key, None)
            self._wanted[key] = image
            if len(self._wanted) > self._keep // 4 + 1:
                del self._wanted[next(iter(self._wanted))]
            if not self._timer.isActive():
                self._timer.start()
                QTimer.singleShot(0, self, self._collect)
        return None

    def forget(self) -> None:
        self._ready.clear()

    def _maker(self, image: str | Source) -> Callable[[bytes], T]:
        return self._make

    def _collect(self) -> None:
        finished = [key for key, future in self._reading.items() if future.done()]
        for key in finished:
            self._ready[key] = self._reading.pop(key).result()
        while len(self._ready) > self._keep:
            self._ready.popitem(last=False)
        while self._wanted and len(self._reading) < self._at_once:
            key, image = self._wanted.popitem()
            self._reading[key] = self._pool.submit(_read, image, self._maker(image))
        if not self._reading:
            self._timer.stop()
        if finished:
            self.loaded.emit()


def path_of(image: str | Source) -> str:
    return image if isinstance(image, str) else image.path


def _read(image: str | Source, make: Callable[[bytes], T]) -> T | None:
    try:
        return make((source_at(image) if isinstance(image, str) else image).read())
    except UnreadableImage:
        return None


def _thumbnail(content: bytes, side: int) -> bytes:
    return thumbnail(decode(content, side // 2 + 20), side)


def thumbnails(parent: QObject, side: int = THUMBNAIL_SIDE) -> Loader[bytes]:
    return Loader(parent, partial(_thumbnail, side=side), keep=1500, at_once=12)


class Crops(Loader[bytes]):
    """Thumbnails that show only the animal, where a camera trap has seen one."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, partial(_thumbnail, side=TILE_SIDE), keep=1500, at_once=12)

    def of(self, source: Source) -> bytes | None:
        return self.get(source, source.sighting)

    def _maker(self, image: str | Source) -> Callable[[bytes], bytes]:
        if isinstance(image, str) or not (image.sighting and (box := image.sighting.box)):
            return self._make
        return lambda content: thumbnail(
            cropped(decode(content, PREVIEW_SIDE // 2), box), TILE_SIDE
        )


def preview_of(content: bytes, side: int = PREVIEW_SIDE) -> QImage:
    image = decode(content, side // 2)
    image.thumbnail((side, side))
    return as_qimage(image)


def previews(parent: QObject) -> Loader[QImage]:
    return Loader(parent, preview_of, keep=3, at_once=1)
