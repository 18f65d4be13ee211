"""What a loaded network offers, and a backbone: one or more of them side by side."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from handful.core.backbones.spec import BackboneSpec, NetworkSpec
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.gpu.presence import is_given_up

if TYPE_CHECKING:
    from handful.core.backbones.runtimes.routing import GpuTwin


class Network(ABC):
    """Pixels in, embeddings out. Several threads may use one at once."""

    spec: NetworkSpec
    device: str  # for people: "CPU (int8)", "NVIDIA H100"
    runtime: str  # differs between two networks, or ways of running, that give different numbers
    on_gpu = False
    twin: "GpuTwin | None" = None  # for the jobs that a GPU does sooner

    @abstractmethod
    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        """[N, side, side, 3] to [N, width]. A call that is `alone` may use every core."""

    def embed_with_runtime(self, pixels: Pixels, *, alone: bool) -> tuple[Floats, str]:
        """And the runtime that they came from, which is another's after a fallback."""
        return self.embed(pixels, alone=alone), self.runtime


@dataclass(eq=False)
class Backbone:
    spec: BackboneSpec
    networks: tuple[Network, ...]

    @property
    def device(self) -> str:
        twins = [] if is_given_up() else [one.twin.device for one in self.networks if one.twin]
        return " and ".join(dict.fromkeys([*(one.device for one in self.networks), *twins]))

    @property
    def on_gpu(self) -> bool:
        return all(network.on_gpu for network in self.networks)

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        """Each network's embeddings as they come, end to end."""
        return np.hstack([network.embed(pixels, alone=alone) for network in self.networks])
