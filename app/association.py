"""Having the system open project files with Handful, for this user and only when asked.

macOS learns it from the app's Info.plist instead.
"""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from handful.core.common import standalone
from handful.core.errors import HandfulError
from handful.resources import ROOT

DESKTOP_NAME = "handful"
_MIME_TYPE = "application/x-handful"
_MIME_INFO = f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{_MIME_TYPE}">
    <comment>Handful project</comment>
    <icon name="{DESKTOP_NAME}"/>
    <glob pattern="*.handful"/>
  </mime-type>
</mime-info>
"""
_DESKTOP_ENTRY = f"""[Desktop Entry]
Type=Application
Name=Handful
Comment=Learn a new image class from a handful of pictures
Exec={{program}} %f
Icon={DESKTOP_NAME}
Terminal=false
Categories=Graphics;
MimeType={_MIME_TYPE};
StartupWMClass=Handful
"""


def can_associate() -> bool:
    return sys.platform != "darwin"


def is_associated() -> bool:
    """With this very copy, which may have been moved since."""
    try:
        return _is_registered(_program())
    except (HandfulError, OSError):
        return False


def associate() -> str:
    """Returns what to tell the user, as does `dissociate`."""
    _refuse_on_macos()
    _register(_program())
    return "A double click on a project now opens it. If you move Handful, set this again."


def dissociate() -> str:
    _refuse_on_macos()
    _unregister()
    return "A double click on a project no longer opens it."


def _refuse_on_macos() -> None:
    if not can_associate():
        raise HandfulError("On macOS, Handful.app opens projects once it is in Applications.")


def _program() -> Path:
    if standalone.is_standalone():
        return standalone.program(windowed=True)
    for folder in (Path(sys.argv[0]).absolute().parent, sysconfig.get_path("scripts")):
        if found := shutil.which(standalone.WINDOWED, path=folder):
            return Path(found).absolute()
    raise HandfulError("Handful is not installed. Run `pip install .` in its folder first.")


if sys.platform == "win32":
    import winreg

    _USER, _CLASSES = winreg.HKEY_CURRENT_USER, r"Software\Classes"
    _TYPE = "Handful.Project"
    _SUFFIX_KEY, _TYPE_KEY = rf"{_CLASSES}\.handful", rf"{_CLASSES}\{_TYPE}"
    _ASSOCIATIONS_CHANGED = 0x08000000

    def _keys(program: Path) -> dict[str, str]:
        return {
            _SUFFIX_KEY: _TYPE,
            _TYPE_KEY: "Handful project",
            rf"{_TYPE_KEY}\DefaultIcon": f'"{program}",0',
            rf"{_TYPE_KEY}\shell": "open",
            rf"{_TYPE_KEY}\shell\open": "",
            rf"{_TYPE_KEY}\shell\open\command": f'"{program}" "%1"',
        }

    def _is_registered(program: Path) -> bool:
        return all(winreg.QueryValue(_USER, key) == text for key, text in _keys(program).items())

    def _register(program: Path) -> None:
        for key, text in _keys(program).items():
            winreg.SetValue(_USER, key, winreg.REG_SZ, text)
        _tell_desktop()

    def _unregister() -> None:
        for key in reversed(_keys(Path())):
            with suppress(FileNotFoundError):
                if key != _SUFFIX_KEY:
                    winreg.DeleteKey(_USER, key)
                elif winreg.QueryValue(_USER, key) == _TYPE:  # other programs may have keys in it
                    winreg.SetValue(_USER, key, winreg.REG_SZ, "")
        _tell_desktop()

    def _tell_desktop() -> None:
        ctypes.windll.shell32.SHChangeNotify(_ASSOCIATIONS_CHANGED, 0, None, None)

else:

    def _shared() -> Path:
        return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")

    def _files(program: Path) -> dict[Path, bytes]:
        # The entry's format escapes these once for the command, and backslashes again as text.
        quoted = re.sub(r'["`$\\]', r"\\\g<0>", str(program)).replace("\\", "\\\\")
        entry = _DESKTOP_ENTRY.format(program=f'"{quoted}"'.replace("%", "%%"))
        logo = (ROOT / "icons" / "logo.svg").read_bytes()
        return {
            _shared() / "applications" / f"{DESKTOP_NAME}.desktop": os.fsencode(entry),
            _shared() / "mime" / "packages" / f"{DESKTOP_NAME}.xml": _MIME_INFO.encode(),
            _shared() / "icons" / "hicolor" / "scalable" / "apps" / f"{DESKTOP_NAME}.svg": logo,
        }

    def _is_registered(program: Path) -> bool:
        return all(path.read_bytes() == content for path, content in _files(program).items())

    def _register(program: Path) -> None:
        for path, content in _files(program).items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        _tell_desktop()

    def _unregister() -> None:
        for path in _files(Path()):
            path.unlink(missing_ok=True)
        _tell_desktop()

    def _tell_desktop() -> None:
        for kind, folder in (("mime", "mime"), ("desktop", "applications")):
            with suppress(FileNotFoundError):  # a desktop without the tool reads no such index
                subprocess.run([f"update-{kind}-database", _shared() / folder], capture_output=True)
