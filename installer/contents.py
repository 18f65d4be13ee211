"""What the app carries, and what it leaves out."""

import functools
import re
import shutil
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PyInstaller.depend.bindepend import get_imports

from installer.environment import CHECKOUT, PYPROJECT, libraries

Entry = tuple[str, str, str]  # PyInstaller's: the place in the app, the source, and the kind

_UNUSED_DISTRIBUTIONS = {"hf-xet"}  # a second downloader, which Handful turns off
_UNUSED_MODULES = (
    *("readline", "_gdbm", "_dbm"),  # GPL, or linked to what is
    *("curses", "_curses", "tkinter", "_tkinter", "lib2to3", "pydoc_data", "test"),
    *("onnx.backend", "scipy.datasets", "pyqtgraph.opengl"),
    # Of scikit-learn, only the benchmark's logistic regression is used.
    *(f"sklearn.{part}" for part in ("cluster", "covariance", "decomposition", "gaussian_process")),
    *("sklearn.manifold", "sklearn.neighbors", "sklearn.tree", "scipy.signal"),
    # On Windows PyInstaller imports each package that it takes, and these would import torch.
    *("scipy._lib.array_api_compat.torch", "sklearn.externals.array_api_compat.torch"),
    *("main", "app", "core", "resources", "tests", "benchmarks", "installer"),  # the checkout's
)
# Those that Handful calls, and that tifffile has for a kind of TIFF.
_CODECS = (
    *("shared", "shared_cython", "imagecodecs", "imcd", "png", "jpeg2k", "jpegxl", "jpeg8"),
    *("ljpeg", "jpegsof3", "jpegxr", "webp", "ccitt", "deflate", "zlib", "lzma", "zstd", "lerc"),
)
_NAMED_AT_RUN_TIME = (
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    *(f"imagecodecs._{codec}" for codec in _CODECS),
)
_UNUSED_FILES = re.compile(
    r"""
    virtualkeyboard                         # Qt's is GPL
    | qt6?pdf | qpdf | eglfs | qminimal | qlinuxfb | qvnc | qvkkhrdisplay | qdirect2d
    | plugins/(egldeviceintegrations|generic|networkinformation|tls)/
    | plugins/imageformats/(lib)?q(gif|icns|tga|tiff|wbmp|webp)\b
    | pyside6/(qt/)?translations/ | opengl32sw
    | onnxruntime/capi/(lib)?onnxruntime\.  # the C library; Python's module has its own copy
    | mpl-data/(sample_data|images|fonts/(afm|pdfcorefonts))/ | sklearn/datasets/
    | lxml/(html/|isoschematron/|objectify)
    | fonts/ttf/(cm|stix|dejavuserif|dejavusansmono|dejavusans-\w*oblique)
    | \.(pyi|pyx|pxd|tp|h|lib|a)$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A Linux desktop has the other libraries that Qt needs, and its drivers and settings fit only
# its own versions of them. Qt's X11 helpers are the ones that it may lack.
_X11_HELPERS = re.compile(r"libxcb-(cursor|icccm|image|keysyms|render-util|util)\.|libxkbcommon")
_ON_EVERY_LINUX = re.compile(r"libstdc\+\+|libgcc_s")


def stage_package(folder: Path) -> list[tuple[str, str]]:
    """Lay `handful` out as the wheel does, and return its data files for PyInstaller."""
    shutil.rmtree(folder, ignore_errors=True)
    for package, source in PYPROJECT["tool"]["setuptools"]["package-dir"].items():
        skipped = shutil.ignore_patterns("__pycache__", "package")
        shutil.copytree(CHECKOUT / source, folder.joinpath(*package.split(".")), ignore=skipped)
    return [
        (str(path), str(path.parent.relative_to(folder)))
        for path in sorted(folder.rglob("*"))
        if path.is_file() and path.suffix != ".py"
    ]


def modules(staged: Path) -> list[str]:
    """All of Handful's, since pages, commands and families are imported by name."""
    paths = (path.relative_to(staged).with_suffix("") for path in sorted(staged.rglob("*.py")))
    return [*(".".join(p.parts).removesuffix(".__init__") for p in paths), *_NAMED_AT_RUN_TIME]


@functools.cache
def distributions() -> dict[str, metadata.Distribution]:
    """The app's libraries, and all that they require."""
    found: dict[str, metadata.Distribution] = {}
    waiting = [Requirement(line) for line in libraries()]
    for requirement in waiting:
        name = canonicalize_name(requirement.name)
        applies = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        if applies and name not in found and name not in _UNUSED_DISTRIBUTIONS:
            found[name] = metadata.distribution(name)
            waiting += map(Requirement, found[name].requires or ())
    return found


def excluded_modules() -> list[str]:
    """Whatever else is installed, torch above all, which an optional import would bring in."""
    foreign = [
        module
        for module, homes in metadata.packages_distributions().items()
        if module.isidentifier()
        and module not in sys.stdlib_module_names | {"handful", "PyInstaller"}
        and not any(canonicalize_name(home) in distributions() for home in homes)
    ]
    return sorted({*foreign, *_UNUSED_MODULES})


def wanted(entries: list[Entry]) -> list[Entry]:
    kept = [entry for entry in entries if not _unused(entry)]
    if sys.platform != "linux":
        return kept
    kept = [entry for entry in kept if entry[2] != "SYMLINK"]  # wheels find their own libraries
    pythons = (source for place, source, _ in kept if re.search("lib-dynload|^libpython", place))
    needed = {name for source in pythons for name, _ in get_imports(source)}
    return [
        entry
        for entry in kept
        if not is_the_systems(entry)
        or _X11_HELPERS.match(entry[0])
        or (entry[0] in needed and not _ON_EVERY_LINUX.match(entry[0]))
    ]


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 1e6


def is_the_systems(entry: Entry) -> bool:
    place, source, kind = entry
    loose = kind == "BINARY" and place == Path(place).name and "python" not in place.lower()
    return loose and "site-packages" not in Path(source).parts


def _unused(entry: Entry) -> bool:
    place, source, kind = entry
    names = (place, source) if kind == "SYMLINK" else (place,)
    return any(_UNUSED_FILES.search(Path(name).as_posix()) for name in names)
