"""The base models that ship with Handful. Quick to import."""

import json
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from handful.core.errors import HandfulError
from handful.core.storage.database import open_database, plain_failures
from handful.resources import ROOT

SUFFIX = ".handful"


@dataclass(frozen=True)
class BundledBase:
    name: str
    title: str
    description: str
    classes: int
    backbone: str
    credit: str

    @property
    def path(self) -> Path:
        return ROOT / "bases" / f"{self.name}{SUFFIX}"


def bundled_bases() -> tuple[BundledBase, ...]:
    entries = json.loads((ROOT / "bases" / "index.json").read_bytes())
    return tuple(BundledBase(**entry) for entry in entries)


def find_base(name_or_path: str | Path) -> Path:
    """A bundled base model by its name, or else a file."""
    bases = bundled_bases()
    for base in bases:
        if str(name_or_path).casefold() in (base.name, base.title.casefold()):
            return base.path
    if not (path := Path(name_or_path).expanduser()).exists():
        names = ", ".join(base.name for base in bases)
        raise HandfulError(
            f"There is no base model called '{name_or_path}'. Give a file, or one of: {names}."
        )
    return path


def is_base_model(path: Path) -> bool:
    """False for a project, and for a file that can't be read."""
    with suppress(HandfulError), closing(open_database(path)) as database, plain_failures(path):
        query = "SELECT 1 FROM settings WHERE key = 'base_model' AND value = 'true'"
        return database.execute(query).fetchone() is not None
    return False
