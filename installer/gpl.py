"""Looking through the files that the app will carry for a library under the GPL alone."""

import re
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from installer.contents import Entry

_LIBRARIES = re.compile(
    r"(lib)?(x264|x265|xvidcore|postproc|rubberband|vidstab|frei0r|faad|mad|dvdread|fftw3\w*|gsl"
    r"|readline|history|gdbm\w*|jbig|lzo2|imagequant|mupdf|poppler)\d*[-.]",
    re.IGNORECASE,
)
# Qt's other modules are not all LGPL: the virtual keyboard and the charts, for two, are GPL.
_QT_MODULE = re.compile(r"(?:lib)?Qt6?(\w+)")
_LGPL_QT = re.compile(
    r"Concurrent|Core|DBus|FFmpegStub|Gui|Multimedia(Widgets)?|Network|OpenGL(Widgets)?|Quick|Svg"
    r"|Qml(Meta|Models|WorkerScript)?|Test|Widgets|XcbQpa|WlShellIntegration"
    r"|Wayland(Egl)?Client(HwIntegration)?"
)
# What a library says of itself, which is there even when it is linked into another.
_MARKS = {
    b"license: GPL version": "a GPL build of FFmpeg",
    b"license: nonfree": "a build of FFmpeg that may not be passed on",
    b"videolan.org/x264.html": "x264",
    b"x265.org": "x265",
}


def in_files(entries: Iterable[Entry]) -> Iterator[str]:
    for place, source, kind in entries:
        if kind not in ("BINARY", "EXTENSION"):
            continue
        name = Path(place).name
        if _LIBRARIES.match(name):
            yield f"{place} is under the GPL"
        elif (module := _QT_MODULE.match(name)) and not _LGPL_QT.fullmatch(module[1]):
            yield f"{place} is not among the parts of Qt that are known to be LGPL"
        else:
            content = Path(source).read_bytes()
            yield from (f"{place} holds {what}" for mark, what in _MARKS.items() if mark in content)


def in_packages(carried: Iterable[metadata.Distribution]) -> Iterator[str]:
    import rawpy

    for package in carried:
        stated = package.metadata.get_all("License-Expression") or [
            line for line in package.metadata.get_all("Classifier", []) if "License ::" in line
        ]
        choices = [choice for terms in stated for choice in terms.split(" OR ")]
        if choices and all(re.search(r"\bA?GPL(?!.* WITH )", choice) for choice in choices):
            yield f"{package.name} is under the GPL"
    packs = (flag for flag, built in (rawpy.flags or {}).items() if built and "GPL" in flag)
    yield from (f"LibRaw was built with {pack}" for pack in packs)
