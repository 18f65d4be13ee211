"""The backbones on offer, and what a name or a folder stands for. Quick to import."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from handful.core.backbones.downloads.weights import missing_bytes, needs_download
from handful.core.backbones.spec import BackboneSpec, ModelFile, NetworkSpec, WordsSpec
from handful.core.jobs import UNWATCHED, Job

__all__ = [
    "CATALOGUE",
    "NETWORKS",
    "SUMMARIES",
    "BackboneSpec",
    "is_catalogued",
    "missing_bytes",
    "needs_download",
    "resolve",
    "scratch_spec",
]

_LISTS = json.loads((resources.files("handful.resources") / "backbones.json").read_bytes())

NETWORKS = {record["name"]: NetworkSpec.from_record(record) for record in _LISTS["networks"]}
WORDS = {record["name"]: WordsSpec.from_record(record) for record in _LISTS["words"]}
SUMMARIES: Mapping[str, str] = {entry["name"]: entry["summary"] for entry in _LISTS["backbones"]}
CATALOGUE: Mapping[str, BackboneSpec] = {
    entry["name"]: BackboneSpec(
        entry["name"],
        " + ".join(NETWORKS[name].title for name in entry["networks"]),
        tuple(NETWORKS[name] for name in entry["networks"]),
        WORDS.get(entry["networks"][0]),
    )
    for entry in _LISTS["backbones"]
}
# Each network can also be had alone, under its own name.
_NAMED = (
    *CATALOGUE.values(),
    *(BackboneSpec(name, one.title, (one,), WORDS.get(name)) for name, one in NETWORKS.items()),
)


def resolve(name: str, job: Job = UNWATCHED, *, may_download: bool = True) -> BackboneSpec:
    """The backbone for a catalogue name, a weights folder, a timm model, or several joined by +.

    A timm model's record can only be made from its weights, so it is downloaded now if allowed.
    """
    for spec in _NAMED:
        if name.casefold() in (spec.name, spec.title.casefold()):
            return spec
    from handful.core.backbones import uncatalogued

    folder = Path(os.path.expanduser(name))  # noqa: PTH111  (pathlib's fails on an unknown user)
    if name and folder.is_dir():
        found = uncatalogued.describe_folder(folder, job)
    elif "+" in name:
        parts = [resolve(part.strip(), job, may_download=may_download) for part in name.split("+")]
        found = uncatalogued.side_by_side(parts)
    else:
        found = BackboneSpec.lone(uncatalogued.describe_timm_model(name, job, may_download))
    # A copy of catalogue weights is the catalogue's backbone, so its base models work with it.
    return next((spec for spec in _NAMED if _hashes(spec) == _hashes(found)), found)


def is_catalogued(spec: BackboneSpec) -> bool:
    """Whether all that it could download is the catalogue's, so that nobody need be asked."""
    listed = {file for one in _NAMED for file in _all_files(one)}
    return all(file in listed for file in _all_files(spec))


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
    network = NetworkSpec(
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
    return BackboneSpec.lone(NetworkSpec.from_record(network.to_record()))


def _hashes(spec: BackboneSpec) -> list[str]:
    return [network.sha256 for network in spec.networks]


def _all_files(spec: BackboneSpec) -> list[ModelFile]:
    return [
        file._replace(title="") for file in spec.files + (spec.words.files if spec.words else ())
    ]
