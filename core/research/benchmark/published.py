"""Figures copied from the two papers' tables. Handful did not measure them."""

import json
from dataclasses import dataclass

from handful.resources import ROOT


@dataclass(frozen=True)
class Published:
    method: str
    source: str
    accuracy: tuple[float, ...]  # per cent in each session; empty where only the drop is printed
    drop: float

    @property
    def label(self) -> str:
        return f"{self.method} (published)"


def published_for(dataset: str) -> tuple[Published, ...]:
    return tuple(
        Published(
            entry["method"],
            entry["source"],
            curve := tuple(entry.get("accuracy", ())),
            round(curve[0] - curve[-1], 2) if curve else entry["drop"],
        )
        for entry in json.loads((ROOT / "published.json").read_bytes())
        if entry["dataset"] == dataset
    )
