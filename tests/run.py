"""Set up `.venv`, then run every check and test. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SOURCES = ("app", "core", "resources", "app/package/__init__.py")


def tool(environment, name):
    return environment / ("Scripts" if os.name == "nt" else "bin") / name


def run(*command, **options):
    print("$", *command, flush=True)
    if status := subprocess.run(command, **{"cwd": CHECKOUT, **options}).returncode:
        sys.exit(status)


def link_sources():
    """mypy and import-linter can't follow an editable install, so they get a folder of links."""
    package = CHECKOUT / ".links" / "handful"
    package.mkdir(parents=True, exist_ok=True)
    for source in map(Path, SOURCES):
        link = package / source.name
        if link.is_dir() and not link.is_symlink():
            shutil.rmtree(link)
        link.unlink(missing_ok=True)
        is_folder = (CHECKOUT / source).is_dir()
        with suppress(OSError):
            link.symlink_to(Path("..", "..", source), is_folder)
        if not link.exists():  # Windows gives few users the right to make links
            (shutil.copytree if is_folder else shutil.copy)(CHECKOUT / source, link)
    return package.parent


def main():
    environment = CHECKOUT / ".venv"
    if not environment.exists():
        venv.create(environment, with_pip=True)
    python = tool(environment, "python")
    run(python, "-m", "pip", "install", "--quiet", "--editable", ".[test]")
    links = link_sources()
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy")
    run(tool(environment, "lint-imports"), env=os.environ | {"PYTHONPATH": str(links)})
    run(python, "-m", "pytest", "-q", *sys.argv[1:])


if __name__ == "__main__":
    main()
