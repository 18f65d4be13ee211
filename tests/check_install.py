"""Install the wheel, then the git URL, in a clean environment elsewhere, and use them."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from run import CHECKOUT, run, tool

DRAW = """
from pathlib import Path
from PIL import Image, ImageDraw
for name, colour in (("red", "#d03020"), ("blue", "#2040d0")):
    Path("shots", name).mkdir(parents=True, exist_ok=True)
    for size in range(4):
        image = Image.new("RGB", (96, 96), "white")
        ImageDraw.Draw(image).ellipse((8, 8, 50 + 9 * size, 50 + 9 * size), colour)
        image.save(f"shots/{name}/{size}.png" if size else f"{name}.png")
"""
# Every module is imported, since a subpackage left out of the wheel fails only when it is used.
OPEN_WINDOW = """
import importlib, sys
from importlib.metadata import entry_points
for module in sys.argv[1:]:
    importlib.import_module(module)
from PySide6.QtWidgets import QApplication
from handful import Project
from handful.app import launch
from handful.app.views.frame.manual import chapters
assert chapters()
build = launch.build_window
def watched():
    window = build()
    def leave(snapshot):
        print(len(snapshot.classes))
        window.close()
    window.controller.snapshot_changed.connect(leave)
    return window
launch.build_window = watched
sys.argv[1:] = ["shop.handful"]
sys.exit(entry_points(group="gui_scripts")["handful-app"].load()())
"""


def output(*command, **options):
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, timeout=300, **options
    ).stdout


def use(environment, folder):
    python, handful = tool(environment, "python"), tool(environment, "handful")
    folder.mkdir()
    home = {"HANDFUL_HOME": str(folder.parent / "home"), "QT_QPA_PLATFORM": "offscreen"}
    here = {"cwd": folder, "env": os.environ | home}
    output(python, "-c", DRAW, **here)
    assert "Apache License" in output(handful, "licences", "DINOv2-S", **here)
    run(handful, "new", "based.handful", "--base", "grocery", **here)
    run(handful, "new", "shop.handful", "--backbone", "quick", **here)
    run(handful, "teach", "shop.handful", "shots", **here)
    rows = output(
        handful, "classify", "shop.handful", "red.png", "blue.png", "--format=jsonl", **here
    )
    assert [json.loads(row)["label"] for row in rows.splitlines()] == ["red", "blue"], rows
    modules = [
        ".".join(("handful", *path.relative_to(CHECKOUT).with_suffix("").parts))
        for package in ("app", "core")
        for path in (CHECKOUT / package).rglob("[!_]*.py")
    ]
    assert output(python, "-c", OPEN_WINDOW, *modules, **here).split()[0] == "2"


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        environment = scratch / "environment"
        venv.create(environment, with_pip=True)
        pip = (tool(environment, "python"), "-m", "pip", "--quiet")
        run(sys.executable, "-m", "build", "--quiet", "--outdir", scratch / "dist")
        run(*pip, "install", "--no-compile", *scratch.glob("dist/*.whl"), cwd=scratch)
        use(environment, scratch / "wheel")
        run(*pip, "install", "--force-reinstall", "--no-deps", f"git+{CHECKOUT.as_uri()}")
        use(environment, scratch / "git")
    print("The wheel and the git URL both install, teach, classify and open the window.")


if __name__ == "__main__":
    main()
