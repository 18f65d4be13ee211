"""Gathering the licence of everything that the app will carry, for `handful licences`."""

import json
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from installer import contents
from installer.contents import Entry

Record = dict[str, Any]

_IN_ITS_TEXT = "See its text"
_PYTHONS = ("Libraries that come with Python", ())
_NOTICE_FILE = re.compile(r"licen[cs]e|copying|notice|patents", re.IGNORECASE)
_STANDARD_TEXTS = ("Apache-2.0", "MIT", "LGPL-3.0")  # for a wheel that names one and has none


def carried_packages(entries: Iterable[Entry]) -> list[metadata.Distribution]:
    """Those of which a module or a file is among the entries."""
    tops = {re.split(r"[./\\]", place)[0] for place, _, _ in entries}
    homes = metadata.packages_distributions()
    names = {canonicalize_name(home) for top in tops for home in homes.get(top, ())}
    return [package for name, package in sorted(contents.distributions().items()) if name in names]


def write(path: Path, packages: list[metadata.Distribution], entries: list[Entry]) -> None:
    native = [entry for entry in entries if entry[2] in ("BINARY", "EXTENSION")]
    libraries = {Path(place).name for place, _, kind in native if kind == "BINARY"}
    records = [
        _python(),
        {
            **_package(metadata.distribution("pyinstaller"), set()),
            "name": "PyInstaller's bootloader",
            "licence": "GPL-2.0-or-later WITH Bootloader-exception",
        },
        *(_package(package, libraries) for package in packages),
        *_known_natives({Path(place).name for place, _, _ in native}),
        *_system_libraries(filter(contents.is_the_systems, native)),
    ]
    records.sort(key=lambda record: record["name"].casefold())
    path.write_text(json.dumps(records, ensure_ascii=False), encoding="utf-8")


def _record(name: str, licence: str, libraries: Iterable[str], files: Iterable[Path]) -> Record:
    # A wheel often holds one text twice.
    texts = dict.fromkeys(path.read_text("utf-8", "replace").strip() for path in files)
    about = "\n\n".join(filter(None, [_listed(libraries), *texts]))
    return {"name": name, "licence": licence, "about": about, "texts": []}


def _listed(libraries: Iterable[str]) -> str:
    names = ", ".join(sorted(libraries))
    return names and f"Its library files: {names}."


def _python() -> Record:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    texts = [path for folder in folders for path in sorted(Path(folder).glob("LICENSE*"))]
    record = _record(f"Python {platform.python_version()}", "PSF-2.0", (), texts)
    within = "The other people's code within it is listed at https://docs.python.org/3/license.html"
    return record | {"about": f"{within}\n\n{record['about']}"}


def _package(package: metadata.Distribution, libraries: set[str]) -> Record:
    files = [Path(str(file.locate())) for file in package.files or ()]
    texts = [
        Path(str(file.locate()))
        for file in package.files or ()
        if _NOTICE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc", ".pyi", ".json")
    ]
    licence = _licence(package)
    own = libraries & {path.name for path in files}
    record = _record(f"{package.name} {package.version}", licence, own, filter(Path.is_file, texts))
    if not texts:
        record["texts"] = [name for name in _STANDARD_TEXTS if name in licence]
        if not record["texts"]:
            print(f"{package.name} comes without the text of its licence.", file=sys.stderr)
    return record


def _licence(package: metadata.Distribution) -> str:
    fields = package.metadata
    for line in fields.get_all("License-Expression", []) + fields.get_all("License", []):
        if len(line) <= 60:  # some put the whole text there
            return line
    classed = [line for line in fields.get_all("Classifier", []) if line.startswith("License ::")]
    return ", ".join(line.rpartition(":: ")[2] for line in classed) or _IN_ITS_TEXT


def _known_natives(names: set[str]) -> Iterator[Record]:
    """Those whose terms ask for more than their wheels say: the LGPL ones above all."""
    for record in json.loads(Path(__file__).with_name("natives.json").read_bytes()):
        if files := [name for name in names if re.search(record["files"], name, re.IGNORECASE)]:
            if record["licence"].startswith("LGPL"):
                record["about"] += " You may replace these files with a build of your own."
            yield record | {"about": f"{record['about']}\n\n{_listed(files)}"}


def _system_libraries(entries: Iterable[Entry]) -> Iterator[Record]:
    """Libraries that come from the machine that builds, or with its Python."""
    homes: dict[tuple[str, tuple[Path, ...]], list[str]] = defaultdict(list)
    for place, source, _ in entries:
        homes[_home(Path(source))].append(place)
    for (name, texts), files in homes.items():
        yield _record(name, _IN_ITS_TEXT if texts else "Given under Python", files, texts)


def _home(library: Path) -> tuple[str, tuple[Path, ...]]:
    """The system's package that holds it, and that package's licence files."""
    if sys.base_prefix != "/usr" and library.is_relative_to(sys.base_prefix):
        return _PYTHONS
    if name := _asked("dpkg-query", "--search", f"*/{library.name}").partition(":")[0]:
        return name, tuple(Path("/usr/share/doc", name).glob("copyright"))
    if name := _asked("rpm", "--query", "--queryformat=%{NAME}", "--file", str(library)):
        return name, tuple(sorted(Path("/usr/share/licenses", name).glob("*")))
    return _PYTHONS


def _asked(*command: str) -> str:
    if sys.platform != "linux" or not shutil.which(command[0]):
        return ""
    answer = subprocess.run(command, capture_output=True, text=True)
    return "" if answer.returncode else answer.stdout
