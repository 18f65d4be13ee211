"""What every loaded backbone offers."""

from abc import ABC, abstractmethod

from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats, Pixels


class Backbone(ABC):
    """Pixels in, embeddings out. Several threads may use one at once."""

    spec: BackboneSpec
    device: str  # for people: "CPU (int8)", "NVIDIA H100"
    runtime: str  # differs between two ways of running that give different numbers
    on_gpu: bool

    @abstractmethod
    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        """[N, side, side, 3] to [N, width]. A call that is `alone` may use every core."""
