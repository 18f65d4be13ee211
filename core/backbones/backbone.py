"""What a loaded network offers, and a backbone: one or more of them side by side."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from handful.core.backbones.spec import BackboneSpec, NetworkSpec
from handful.core.common.arrays import Floats, Pixels


class Network(ABC):
    """Pixels in, embeddings out. Several threads may use one at once."""

    spec: NetworkSpec
    device: str  # for people: "CPU (int8)", "NVIDIA H100"
    runtime: str  # differs between two networks, or ways of running, that give different numbers
    on_gpu: bool

    @abstractmethod
    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        """[N, side, side, 3] to [N, width]. A call that is `alone` may use every core."""


@dataclass(eq=False)
class Backbone:
    spec: BackboneSpec
    networks: tuple[Network, ...]

    @property
    def device(self) -> str:
        return " and ".join(dict.fromkeys(network.device for network in self.networks))

    @property
    def on_gpu(self) -> bool:
        return all(network.on_gpu for network in self.networks)

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        """Each network's embeddings as they come, end to end."""
        return np.hstack([network.embed(pixels, alone=alone) for network in self.networks])
