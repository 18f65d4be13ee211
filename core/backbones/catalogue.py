"""The backbones on offer, and what a name or a folder stands for. Quick to import."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from handful.core.backbones.downloads.weights import needs_download
from handful.core.backbones.spec import BackboneSpec
from handful.core.jobs import UNWATCHED, Job

__all__ = ["CATALOGUE", "SUMMARIES", "BackboneSpec", "needs_download", "resolve", "scratch_spec"]

_ENTRIES = json.loads((resources.files("handful.resources") / "backbones.json").read_bytes())

SUMMARIES: Mapping[str, str] = {entry["name"]: entry.pop("summary") for entry in _ENTRIES}
CATALOGUE: Mapping[str, BackboneSpec] = {
    entry["name"]: BackboneSpec.from_record(entry) for entry in _ENTRIES
}


def resolve(name: str, job: Job = UNWATCHED) -> BackboneSpec:
    """The backbone for a catalogue name, a weights folder, or a timm model, which is downloaded."""
    for spec in CATALOGUE.values():
        if name.casefold() in (spec.name, spec.title.casefold()):
            return spec
    from handful.core.backbones import uncatalogued

    folder = Path(name).expanduser()
    if name and folder.is_dir():
        found = uncatalogued.describe_folder(folder, job)
    else:
        found = uncatalogued.describe_timm_model(name, job)
    # A copy of catalogue weights is the catalogue's backbone, so its base models work with it.
    return next((spec for spec in CATALOGUE.values() if spec.sha256 == found.sha256), found)


def scratch_spec(
    architecture: str,
    arguments: Mapping[str, Any],
    width: int,
    side: int,
    mean: Sequence[float],
    std: Sequence[float],
    weights: bytes,
) -> BackboneSpec:
    """The record of a network from `train`, whose safetensors `weights` live in the project."""
    spec = BackboneSpec(
        name=architecture,
        title=architecture.replace("resnet", "ResNet-"),
        family="scratch",
        architecture=architecture,
        arguments=dict(arguments),
        width=width,
        side=side,
        mean=tuple(map(float, mean)),
        std=tuple(map(float, std)),
        sha256=hashlib.sha256(weights).hexdigest(),
    )
    return BackboneSpec.from_record(spec.to_record())
