"""Leaving out a library that another is linked to, but that Handful never calls.

A few empty functions take its place, under a name of their own.
"""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from installer.contents import Entry

_NAME = "libnull"


def without_encoder(entries: list[Entry], folder: Path) -> list[Entry]:
    """Leave out x265, the GPL encoder in pillow-heif. libheif takes a null answer as "none".

    pi-heif has no encoder, but it is discontinued and has a known overflow (CVE-2026-84383).
    """
    encoder, libheif = _find(entries, r"libx265"), _find(entries, r"libheif")
    if encoder is None or libheif is None:
        return entries
    asked = re.findall(r"x265_api_get_\d+", libheif.read_text("latin-1"))[0]
    return _replaced(entries, encoder, libheif, _code([asked, "x265_cleanup"], "return 0"), folder)


def without_opencv_extras(entries: list[Entry], folder: Path) -> list[Entry]:
    """OpenCV only reads clips here. On Linux its algebra and still pictures bring 60 MB."""
    for unused, its_own in (("openblas", "gfortran|quadmath"), ("avif", "aom")):
        library = _find(entries, rf"opencv.*\.libs/lib{unused}")
        opencv = _find(entries, r"cv2\.abi3\.so")
        if library is None or opencv is None:
            continue
        called = _symbols(opencv, "--undefined-only") & _symbols(library, "--defined-only")
        entries = _replaced(entries, library, opencv, _code(called, "__builtin_trap()"), folder)
        entries = [e for e in entries if not re.match(rf"opencv.*\.libs/lib({its_own})", e[0])]
    return entries


def _find(entries: list[Entry], pattern: str) -> Path | None:
    files = (entry for entry in entries if entry[2] in ("BINARY", "EXTENSION"))
    return next((Path(source) for place, source, _ in files if re.search(pattern, place)), None)


def _symbols(library: Path, which: str) -> set[str]:
    listing = subprocess.check_output(["nm", "--dynamic", which, library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def _code(functions: Iterable[str], body: str) -> str:
    exported = "__declspec(dllexport) " if sys.platform == "win32" else ""
    return "".join(f"{exported}void *{name}(void) {{ {body}; }}\n" for name in sorted(functions))


def _replaced(
    entries: list[Entry], library: Path, caller: Path, code: str, folder: Path
) -> list[Entry]:
    folder.mkdir(parents=True, exist_ok=True)
    name = _NAME + library.name[len(_NAME) :]  # as long as the old, to be changed in place
    _compile(code, folder / name)
    relinked = caller.read_bytes().replace(library.name.encode(), name.encode())
    (folder / caller.name).write_bytes(relinked)
    sources = {library: folder / name, caller: folder / caller.name}
    return [
        (
            place.replace(library.name, name),
            str(sources.get(Path(source), source)).replace(library.name, name),
            kind,
        )
        for place, source, kind in entries
    ]


def _compile(code: str, library: Path) -> None:
    source = library.with_name("stand_in.c")
    source.write_text(code, encoding="ascii")
    for command in _compiling(source, library):
        subprocess.run(command, check=True)


def _compiling(source: Path, library: Path) -> list[list[str | Path]]:
    if sys.platform == "win32":
        # Zig's own Clang and linker, since `zig cc` keeps a cache that fails under Wine.
        zig, compiled = (sys.executable, "-m", "ziglang"), source.with_suffix(".obj")
        return [
            [*zig, "clang", "--target=x86_64-pc-windows-msvc", "-O2", "-c", source, "-o", compiled],
            [*zig, "lld-link", "-dll", "-noentry", compiled, f"-out:{library}"],
        ]
    options = ["-shared", "-fPIC", "-O2"]
    if sys.platform == "darwin":  # its loader refuses a library older than the one linked to
        options += ["-Wl,-compatibility_version,9999", "-Wl,-current_version,9999"]
        options += ["-Wl,-headerpad_max_install_names"]
    return [["cc", *options, source, "-o", library]]
