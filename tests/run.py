"""Set up `.venv`, then run every check and test. Arguments go to pytest: `-n0` for one process."""

import os
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SOURCES = ("app", "core", "resources", "app/package/__init__.py")
MOST_WORKERS = 4  # each holds its own networks in memory
# A worker that hangs is ended by pytest's timeout, and takes the run with it.
SIDE_BY_SIDE = ("--numprocesses=auto", "--dist=loadgroup", "--max-worker-restart=0")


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


def set_up():
    """Make `.venv`, and install in it whenever the requirements have changed."""
    environment = CHECKOUT / ".venv"
    if not environment.exists():
        venv.create(environment, with_pip=True)
    wanted = os.fsencode(CHECKOUT) + (CHECKOUT / "pyproject.toml").read_bytes()
    installed = environment / "installed"
    if not installed.exists() or installed.read_bytes() != wanted:
        # Most of torch's and Qt's modules are never imported, and the rest compile when they are.
        compiling = "--compile" if sys.dont_write_bytecode else "--no-compile"
        pip = tool(environment, "python"), "-m", "pip"
        run(*pip, "install", "--quiet", compiling, "--editable", ".[test]")
        installed.write_bytes(wanted)
    return environment


def run_tests(python, *arguments):
    """xdist's own count would take two threads of one core for one, and ignore affinity."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = {"PYTEST_XDIST_AUTO_NUM_WORKERS": str(min(cores or 1, MOST_WORKERS))}
    run(python, "-m", "pytest", "-q", *SIDE_BY_SIDE, *arguments, env=workers | os.environ)


def main():
    environment = set_up()
    python = tool(environment, "python")
    links = link_sources()
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy")
    run(tool(environment, "lint-imports"), env=os.environ | {"PYTHONPATH": str(links)})
    run_tests(python, *sys.argv[1:])


if __name__ == "__main__":
    main()
