"""Running PyInstaller, and putting what it makes in its place."""

import shutil
import sys
from pathlib import Path
from typing import Any

import PyInstaller.__main__

from installer import contents, macos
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
    files = (path for path in app.rglob("*") if path.is_file() and not path.is_symlink())
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"Made {app}, of {megabytes:.0f} MB.")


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


def _icon() -> str | None:
    name = {"win32": "handful.ico", "darwin": macos.ICON}.get(sys.platform)
    return name and str(write_icon(WORK / name))


if __name__ == "__main__":
    build(Path(sys.argv[1]))
