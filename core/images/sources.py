"""Where an image's bytes come from: a file, a member of a zip, or memory."""

import hashlib
import io
import os
import re
import stat
import threading
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from handful.core.common import paths
from handful.core.common.sightings import Sighting
from handful.core.images.formats import MAX_FILE_BYTES, ZIP_SUFFIXES
from handful.core.images.formats import UnreadableImage as UnreadableImage

if TYPE_CHECKING:
    from PIL.Image import Image

ImageLike: TypeAlias = "str | os.PathLike[str] | Source | Image"

_ZIP_IN_PATH = re.compile(rf"({'|'.join(map(re.escape, ZIP_SUFFIXES))})(?=[/\\])", re.IGNORECASE)


@contextmanager
def plain_causes() -> Iterator[None]:
    """Turn whatever stops a file from being read into `UnreadableImage`."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, KeyError) as error:
        raise UnreadableImage("The file was not found. It may have been moved.") from error
    except PermissionError as error:
        or_held = ", or another program has locked it" if paths.ON_WINDOWS else ""
        raise UnreadableImage(f"You don't have permission to read it{or_held}.") from error
    except OSError as error:
        raise UnreadableImage(f"It could not be read: {error.strerror or error}.") from error
    except UnicodeDecodeError as error:
        raise UnreadableImage("The names in the zip are not Unicode. Unpack it first.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UnreadableImage("The zip file is damaged or incomplete.") from error
    except RuntimeError as error:
        raise UnreadableImage(
            "The zip file has a password or an unusual compression. Unpack it first."
        ) from error
    except MemoryError as error:
        raise UnreadableImage("There is not enough free memory to read it.") from error


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UnreadableImage(
            f"The file is {size / 1e9:.1f} GB and the limit is {MAX_FILE_BYTES / 1e9:g} GB. "
            "Save a smaller copy."
        )


class Archive:
    """An open zip, shared by the sources inside it and closed with the last of them."""

    _open: ClassVar[weakref.WeakValueDictionary[tuple[str, int, int], "Archive"]] = (
        weakref.WeakValueDictionary()
    )

    def __init__(self, file: str) -> None:
        self.file = paths.reachable(file)
        # macOS writes names in UTF-8 without marking them so.
        self._zip = zipfile.ZipFile(self.file, metadata_encoding="utf-8")
        self._lock = threading.Lock()
        # Some Windows programs write backslashes.
        self.members = {
            name: info
            for info in self._zip.infolist()
            if not (name := info.filename.replace("\\", "/").lstrip("/")).endswith("/") and name
        }

    @classmethod
    def at(cls, file: str) -> "Archive":
        status = paths.reachable(file).stat()
        key = (file, status.st_size, status.st_mtime_ns)
        archive = cls._open.get(key)
        if archive is None:
            archive = cls._open[key] = cls(file)
        return archive

    def read(self, member: str, count: int | None = None) -> bytes:
        info = self.members[member]
        if count is None:
            _check_size(count := info.file_size)
        with self._lock, self._zip.open(info) as stream:
            return stream.read(count)


@dataclass(frozen=True, slots=True)
class Source:
    """One image to read. `Source(path)` is a file, and `Source(name, content)` is in memory."""

    path: str  # what the user sees; "photos.zip/cats/1.jpg" for a member of a zip
    content: bytes | None = field(default=None, repr=False)
    member: tuple[Archive, str] | None = field(default=None, repr=False, compare=False)
    problem: str | None = None  # a cause already known, which `read` raises
    on_purpose: bool = False  # the `problem` is a reason to leave it out, and no failure
    sighting: Sighting | None = field(default=None, compare=False)  # if its camera stood still

    def read(self) -> bytes:
        if self.problem is not None:
            raise UnreadableImage(self.problem)
        if self.content is not None:
            return self.content
        with plain_causes():
            if self.member is not None:
                archive, name = self.member
                return archive.read(name)
            file = file_at(self.path)
            status = file.stat()
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableImage("It is not an ordinary file.")
            _check_size(status.st_size)
            return file.read_bytes()

    def container(self) -> Path | None:
        """The file or the zip that holds it."""
        if self.content is not None:
            return None
        return file_at(self.path) if self.member is None else self.member[0].file

    def stamp(self) -> str:
        """Changes when the file does, and costs no reading. Empty if the file can't be reached."""
        with suppress(OSError, KeyError):
            if self.member is not None:
                archive, name = self.member
                return str(archive.members[name].CRC)
            status = file_at(self.path).stat()
            return f"{status.st_size} {status.st_mtime_ns}"
        return ""


def file_at(path: str) -> Path:
    """The inverse of `printable`, for a file name whose bytes are not Unicode."""
    if os.sep == "/":
        path = re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda byte: chr(int(byte[1], 16)), path)
    return paths.reachable(path)


def source_at(path: str) -> Source:
    """The source that had this `path`, inside a zip or not."""
    for suffix in _ZIP_IN_PATH.finditer(path):
        outer = path[: suffix.end()]
        # Windows turns the separators round when it tidies a path, those inside the zip too.
        member = path[suffix.end() + 1 :].replace("\\", "/")
        try:
            with plain_causes():
                if (file := file_at(outer)).is_file():
                    return Source(f"{outer}/{member}", member=(Archive.at(str(file)), member))
        except UnreadableImage as error:
            return Source(path, problem=str(error))
    return Source(path)


def source_of(image: "Image") -> Source:
    """A Pillow image as a source, so that it goes through the same decoder as a file."""
    from PIL import ImageOps

    buffer = io.BytesIO()
    try:
        upright = ImageOps.exif_transpose(image)
        if upright.has_transparency_data:
            upright = upright.convert("RGBA")
        elif upright.mode in ("HSV", "YCbCr"):
            upright = upright.convert("RGB")
        upright.save(buffer, "TIFF", compression="raw")
    except (OSError, ValueError) as error:
        return Source("image", problem=f"The picture could not be read: {error}.")
    content = buffer.getvalue()
    return Source(f"image-{digest(content).hex()[:12]}", content)


def digest(content: bytes) -> bytes:
    # SHA-256 has processor instructions, which makes it the quickest hash in hashlib.
    return hashlib.sha256(content).digest()[:16]
