"""Running PyInstaller, and putting what it makes in its place."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import PyInstaller.__main__

from installer import contents, gpl, macos, notices
from installer.environment import WORK
from installer.icon import write_icon
from installer.stand_ins import without_encoder, without_opencv_extras
from installer.stripping import stripped

_HERE = Path(__file__).parent
_MADE = WORK / "made"


def build(out: Path) -> None:
    app = out / "handful"
    if app.exists() and not any((app / part).is_dir() for part in ("_internal", "Handful.app")):
        sys.exit(f"{app} is in the way, and is not an earlier build. Choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    places = ["--workpath", str(WORK), "--distpath", str(_MADE)]
    PyInstaller.__main__.run([str(_HERE / "handful.spec"), "-y", "--log-level=WARN", *places])
    if app.exists():
        shutil.rmtree(app)
    if sys.platform == "darwin":
        app.mkdir()
        shutil.move(_MADE / "Handful.app", app)
        (app / "handful").symlink_to("Handful.app/Contents/MacOS/handful")
    else:
        shutil.move(_MADE / "handful", app)
    texts = subprocess.check_output([app / "handful", "licences", "--full"])
    (app / "Licences.txt").write_bytes(texts)
    print(f"Made {app}, of {contents.megabytes(app):.0f} MB.")


def describe() -> None:
    """The body of the spec file, in which making each object does its work."""
    from PyInstaller.building.api import COLLECT, EXE, PYZ
    from PyInstaller.building.build_main import Analysis
    from PyInstaller.building.osx import BUNDLE

    staged = WORK / "source"
    data = contents.stage_package(staged)
    found = Analysis(
        [str(_HERE / "entry.py")],
        pathex=[str(staged)],
        datas=data,
        hiddenimports=contents.modules(staged),
        excludes=contents.excluded_modules(),
        hooksconfig={"matplotlib": {"backends": ["Agg", "SVG"]}},
    )
    files = contents.wanted(found.binaries + found.datas)
    files = without_encoder(files, WORK / "stand-ins")
    files = without_opencv_extras(files, WORK / "stand-ins")
    files = stripped(files, WORK / "stripped")
    files.append(_licence_list(files, found.pure))
    code, icon = PYZ(found.pure), _icon()

    def program(name: str, console: bool) -> Any:
        options = {"name": name, "console": console, "icon": icon, "upx": False}
        return EXE(code, found.scripts, exclude_binaries=True, **options)

    programs = [program("handful", console=True)]
    if sys.platform != "linux":  # where no program brings a console with it
        programs.append(program("handful-app", console=False))
    folder = COLLECT(*programs, files, name="handful", upx=False)
    if sys.platform == "darwin":
        identity = {"bundle_identifier": macos.IDENTIFIER, "info_plist": macos.INFO}
        BUNDLE(folder, name="Handful.app", icon=icon, **identity)


def _licence_list(files: list[contents.Entry], modules: list[contents.Entry]) -> contents.Entry:
    packages = notices.carried_packages([*files, *modules])
    if findings := [*gpl.in_files(files), *gpl.in_packages(packages)]:
        sys.exit("\n  ".join(["The app must carry no library under the GPL alone:", *findings]))
    notices.write(WORK / "carried.json", packages, files)
    place = Path("handful", "resources", "licences", "carried.json")
    return str(place), str(WORK / "carried.json"), "DATA"


def _icon() -> str | None:
    name = {"win32": "handful.ico", "darwin": macos.ICON}.get(sys.platform)
    return name and str(write_icon(WORK / name))


if __name__ == "__main__":
    build(Path(sys.argv[1]))
