"""A backbone as a project that looks closely uses it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from handful.core.backbones.spec import BackboneSpec, NetworkSpec, digest_of
from handful.core.common.boxes import WHOLE_PICTURE, Box
from handful.core.common.sheets import RECIPES, glimpse_widths
from handful.core.errors import HandfulError

PATCH_SIDE = 14
ENLARGEMENT = 1.75  # of the network's usual input
SHARED_ENLARGEMENT = 1.5  # where other networks need their share of the time
DETAIL = 2  # pixels of the picture for one that the network sees: the zoom needs them
DEEPEST = 384
COPY_SIDE = 640  # the shorter side of the copy that a close project keeps
TILE_SIDE = 1024  # about so many pixels of a large picture make one tile
MOST_TILES = 48


def can_look_closely(spec: BackboneSpec) -> bool:
    return any(network.kind.tapped for network in spec.networks)


def tiles_for(width: float, height: float) -> tuple[int, int]:
    """Across and down, for so many pixels. A long tile is folded, as a long picture is."""
    side = max(TILE_SIDE, math.sqrt(width * height / MOST_TILES))
    short = max(1, round(min(width, height) / side))
    long = max(1, round(width * height / side**2 / short))
    return (long, short) if width >= height else (short, long)


@dataclass(frozen=True)
class CloseSpec(BackboneSpec):
    """One network gives the patches. Any others see a zoom on what that one attends to.

    Its record is the plain backbone's, and its embeddings are glimpses.
    """

    recipe: int = min(RECIPES)
    patches_only: bool = False  # for the graph that stops at them, and leaves the rest blank
    region: Box | None = None  # all that is looked at
    tiles: tuple[int, int] = (1, 1)  # across and down the region

    @classmethod
    def of(cls, spec: BackboneSpec) -> Self:
        if not can_look_closely(spec):
            raise HandfulError(
                f"A close look needs DINOv2, which {spec.title} lacks. Choose quick or default."
            )
        if isinstance(spec, cls):
            return spec
        close = cls(spec.name, spec.title, spec.networks, spec.words)
        # The later recipe was chosen for the small DINOv2 beside another. Alone, it loses on tiles.
        suits = close.zooming_networks and close.wholes[-1] <= DEEPEST
        return replace(close, recipe=max(RECIPES)) if suits else close

    @property
    def plain(self) -> BackboneSpec:
        return BackboneSpec(self.name, self.title, self.networks, self.words)

    @cached_property
    def fingerprint(self) -> str:
        short = ["patches"] if self.patches_only else []
        view = [self.region, self.tiles] if self.region or self.tiled else []
        return digest_of([self.plain.fingerprint, "close", self.recipe, *short, *view])

    @property
    def tiled(self) -> bool:
        return self.tiles != (1, 1)

    @property
    def frame(self) -> Box:
        return self.region or WHOLE_PICTURE

    def to_record(self) -> dict[str, Any]:
        return self.plain.to_record()

    @property
    def patch_network(self) -> NetworkSpec:
        return self.networks[self._patch_index]

    @property
    def zooming_networks(self) -> tuple[NetworkSpec, ...]:
        return self.networks[: self._patch_index] + self.networks[self._patch_index + 1 :]

    @property
    def wholes(self) -> tuple[int, ...]:
        """The parts of a sheet's `whole`: the zooming networks', then the class token."""
        token_width = self.patch_network.width // len(self.patch_network.taps)
        return (*(network.width for network in self.zooming_networks), token_width)

    @property
    def depth(self) -> int:
        """The numbers in a patch."""
        return min(DEEPEST, self.wholes[-1])

    @property
    def grid(self) -> int:
        """Patches along the square's side."""
        enlargement = SHARED_ENLARGEMENT if self.zooming_networks else ENLARGEMENT
        return round(self.side * enlargement / PATCH_SIDE)

    @property
    def patches(self) -> int:
        return self.grid**2 * math.prod(self.tiles)

    @property
    def square(self) -> int:
        """Pixels along the square's side."""
        return self.grid * PATCH_SIDE * DETAIL

    @property
    def decoded_side(self) -> int:
        (left, top, right, bottom), (across, down) = self.frame, self.tiles
        squares = max(across / (right - left), down / (bottom - top))
        return max(math.ceil(self.square * squares), COPY_SIDE)

    @property
    def widths(self) -> tuple[int, ...]:
        return self.wholes + glimpse_widths(self.depth)

    @property
    def _patch_index(self) -> int:
        return max(index for index, one in enumerate(self.networks) if one.kind.tapped)
