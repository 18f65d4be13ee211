"""A backbone on the CPU."""

from pathlib import Path

import numpy as np

from handful.core.arrays import Floats, Pixels
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.sessions import open_session
from handful.core.backbones.spec import BackboneSpec


class CpuBackbone(Backbone):
    on_gpu = False

    def __init__(self, spec: BackboneSpec, graph: Path, arithmetic: str) -> None:
        self.spec = spec
        self.device = f"CPU ({arithmetic})"
        self.runtime = graph.stem
        self._session = open_session(graph, 1)

    def embed(self, pixels: Pixels, *, alone: bool = True) -> Floats:
        return self._run("embedding", pixels)

    def regions(self, pixels: Pixels) -> Floats:
        return self._run("regions", pixels)

    def _run(self, output: str, pixels: Pixels) -> Floats:
        return np.concatenate([self._session.run([output], {"pixels": p[None]})[0] for p in pixels])
