"""A backbone as a project that finds objects uses it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from handful.core.backbones.spec import BackboneSpec, NetworkSpec, digest_of
from handful.core.errors import HandfulError

RECIPE = 2  # in the fingerprint: with another, a picture would give other patches
DEEPEST = 384
# Whole patches. This takes half the time of 224 px, and few objects are larger.
CROP_SIDES = {"siglip2": 160}


@dataclass(frozen=True)
class ObjectsSpec(BackboneSpec):
    """DINOv2 gives the patches. A network that knows words sees each box's crop.

    Its record is the plain backbone's, and its embeddings are those of boxes.
    """

    @classmethod
    def of(cls, spec: BackboneSpec) -> Self:
        if not any(network.kind.tapped for network in spec.networks):
            raise HandfulError(
                f"Finding objects needs DINOv2, which {spec.title} lacks. Choose quick or default."
            )
        return cls(spec.name, spec.title, spec.networks, spec.words)

    @property
    def plain(self) -> BackboneSpec:
        return BackboneSpec(self.name, self.title, self.networks, self.words)

    @cached_property
    def fingerprint(self) -> str:
        return digest_of([self.plain.fingerprint, "objects", RECIPE])

    def to_record(self) -> dict[str, Any]:
        return self.plain.to_record()

    @property
    def patch_network(self) -> NetworkSpec:
        return [one for one in self.networks if one.kind.tapped][-1]

    @property
    def crop_networks(self) -> tuple[NetworkSpec, ...]:
        """One, or none."""
        first = self.networks[0]
        return (replace(first, side=CROP_SIDES.get(first.name, first.side)),) if self.words else ()

    @property
    def depth(self) -> int:
        """The numbers in a patch."""
        return min(DEEPEST, self.patch_network.width // len(self.patch_network.taps))

    @property
    def widths(self) -> tuple[int, ...]:
        return (*(network.width for network in self.crop_networks), self.depth)
