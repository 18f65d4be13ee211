"""Learn a new image class from a handful of pictures: `from handful import Project`.

This file installs as `handful/__init__.py`. Run by its path, as a checkout's `main.py` and every
child process do, it registers itself under that name.
"""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from handful.core.errors import Cancelled, HandfulError
    from handful.core.jobs import Job
    from handful.core.project import Project
    from handful.core.research.benchmark.api import benchmark

__all__ = ["Cancelled", "HandfulError", "Job", "Project", "benchmark"]

# Imported on first use, so that `handful --help` need not load the engine.
_HOMES = {
    "Cancelled": "errors",
    "HandfulError": "errors",
    "Job": "jobs",
    "Project": "project",
    "benchmark": "research.benchmark.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'handful' has no attribute {name!r}")
    return getattr(import_module(f"handful.core.{_HOMES[name]}"), name)


def _register() -> None:
    here = Path(__file__).resolve()
    top = here.parent if here.with_name("core").is_dir() else here.parents[2]
    spec = spec_from_file_location("handful", here, submodule_search_locations=[str(top)])
    assert spec and spec.loader
    sys.modules["handful"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)


if "handful" not in sys.modules:
    _register()
