"""Finding or making a Python that has the app's libraries and the tools that pack them."""

import os
import re
import subprocess
import sys
import tomllib
import venv
from importlib import metadata
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
WORK = CHECKOUT / "build" / f"app-{sys.platform}-{sys.version_info.major}.{sys.version_info.minor}"
PYPROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))

_FOR_TORCH = {"onnxscript", "timm", "torch", "torchvision"}
# Its wheel for macOS holds a GPL build of FFmpeg, with x264 and x265.
_GPL_HERE = {"opencv-python-headless"} if sys.platform == "darwin" else set()
# These two are all of PySide6 but its web browser and PDF viewer.
_SMALLER = {"PySide6": ("PySide6-Essentials", "PySide6-Addons")}


def name_in(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement)[0]


def libraries() -> list[str]:
    """The package's requirements, less those that the app leaves out."""
    return [
        requirement.replace(name, part)
        for requirement in PYPROJECT["project"]["dependencies"]
        if (name := name_in(requirement)) not in _FOR_TORCH | _GPL_HERE
        for part in _SMALLER.get(name, (name,))
    ]


def run_with_tools(module: str, *arguments: Path) -> int:
    """Run a module in this Python if it lacks nothing, and else in an environment of its own."""
    needed = libraries() + PYPROJECT["project"]["optional-dependencies"]["app"]
    if sys.platform == "win32":  # which has no C compiler; this one comes as a wheel
        needed.append("ziglang")
    python = Path(sys.executable) if all(map(_installed, needed)) else _environment(needed)
    return subprocess.run([python, "-m", module, *arguments], cwd=CHECKOUT).returncode


def _installed(requirement: str) -> bool:
    return any(metadata.distributions(name=name_in(requirement)))


def _environment(needed: list[str]) -> Path:
    folder = WORK / "environment"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    print(f"Installing the app's libraries in {folder}", flush=True)
    venv.create(folder, with_pip=True)
    install = ["-m", "pip", "install", "--quiet", "--no-compile", "--prefer-binary", *needed]
    if subprocess.run([python, *install]).returncode:
        sys.exit("The app's libraries could not be installed: see pip's message above.")
    return python
