"""A project's look: at the whole picture, close, or for objects."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.backbone import CloseBackbone
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.boxes import checked
from handful.core.common.sheets import RECIPES, Sheet
from handful.core.common.snapshots import LOOKS
from handful.core.errors import HandfulError
from handful.core.learning.close.lens import Lens


def look_of(spec: BackboneSpec) -> str:
    return {CloseSpec: "close", ObjectsSpec: "objects"}.get(type(spec), "whole")


def with_look(spec: BackboneSpec, look: str, now: BackboneSpec | None = None) -> BackboneSpec:
    """A project that has just this `now` keeps its recipe of sheets. Any keeps its region."""
    if look not in LOOKS:
        raise HandfulError(f"There is no look called '{look}'. Choose from {', '.join(LOOKS)}.")
    if isinstance(spec, ObjectsSpec) or (isinstance(spec, CloseSpec) and look != "close"):
        spec = spec.plain
    if look == "close" and isinstance(now, CloseSpec):
        return now if now.plain == spec else replace(CloseSpec.of(spec), region=now.region)
    if look == "close":
        return CloseSpec.of(spec)
    return ObjectsSpec.of(spec) if look == "objects" else spec


def as_settings(spec: BackboneSpec) -> dict[str, Any]:
    settings: dict[str, Any] = {"backbone": spec.to_record(), "look": look_of(spec)}
    if isinstance(spec, CloseSpec):
        settings |= {"sheets": spec.recipe, "region": spec.region, "tiles": spec.tiles}
    return settings


def spec_in(settings: Mapping[str, Any]) -> BackboneSpec:
    spec = with_look(BackboneSpec.from_record(settings["backbone"]), settings.get("look", "whole"))
    if not isinstance(spec, CloseSpec):
        return spec
    if (recipe := settings.get("sheets", min(RECIPES))) not in RECIPES:
        raise HandfulError("The project's close look comes from a newer Handful. Update Handful.")
    region, (across, down) = settings.get("region"), settings.get("tiles", (1, 1))
    return replace(spec, recipe=recipe, region=region and checked(region), tiles=(across, down))


def through(backbone: Backbone, lens: Callable[[], Lens] = Lens) -> Backbone:
    """A close backbone that gives glimpses, through whichever lens is current at the time."""
    if isinstance(backbone, CloseBackbone):
        return replace(backbone, viewer=lens)
    return backbone


def unpacked_sheet(spec: CloseSpec, data: bytes) -> Sheet:
    return Sheet.unpacked(data, sum(spec.wholes), spec.patches, spec.depth, RECIPES[spec.recipe])
