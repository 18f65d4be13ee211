"""Whose work Handful carries or downloads, and on what terms."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from handful.resources import ROOT

FOLDER = ROOT / "licences"
CARRIED = FOLDER / "carried.json"  # written when the standalone app is built
INSTALLED_APART = (
    "The Python package carries no libraries. Each that pip installed with it has its own licence."
)


class Notice(NamedTuple):
    kind: str
    name: str
    licence: str
    text: str

    def __str__(self) -> str:
        return f"{self.name}\nLicence: {self.licence}\n\n{self.text.strip()}\n"


def notices() -> list[Notice]:
    index = json.loads((FOLDER / "index.json").read_bytes())
    bases = json.loads((ROOT / "bases" / "index.json").read_bytes())
    found = [
        _notice("Weights", one["name"], f"Downloaded from the model hub's {one['repo']}.", one)
        for one in index["weights"]
    ]
    found += [
        _notice("Base", base["title"], base["credit"], index["bases"][base["name"]])
        for base in bases
    ]
    if CARRIED.exists():
        found += [
            _notice("Library", one["name"], "", one) for one in json.loads(CARRIED.read_bytes())
        ]
    return found


def in_full(chosen: Iterable[Notice]) -> str:
    return f"\n{'=' * 79}\n\n".join(map(str, chosen))


def _notice(kind: str, name: str, origin: str, record: dict[str, Any]) -> Notice:
    texts = [(FOLDER / f"{text}.txt").read_text(encoding="utf-8") for text in record["texts"]]
    about = f"{origin} {record['about']}".strip()
    return Notice(kind, name, record["licence"], "\n\n".join([about, *texts]))
