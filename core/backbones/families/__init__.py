"""One module for each kind of network, found through `FAMILIES`. Quick to import.

A plain vision transformer's module offers `read_transformer(spec, weights)`, and the runtimes do
the rest, in 8 bits. Any other offers `build_module(spec, weights)`, and is run in float32; torch
traces its graph for the CPU, unless a `convnet` module offers `embedding(graph)` to write it.
See `siglip` for what one with a half for words offers, and `dinov2.describe` for `timm_names`.
"""

import importlib
import re
from types import ModuleType
from typing import NamedTuple


class Family(NamedTuple):
    module: str
    transformer: bool = False
    tapped: bool = False  # whether a record says which tokens make the embedding
    worded: bool = False
    timm_names: str = ""  # a pattern for the architectures that it takes over from timm
    convnet: str = ""
    convnet_names: str = ""  # a pattern, if it writes only those, and only without arguments

    def writes(self, architecture: str, *, altered: bool) -> bool:
        """Whether the CPU's graph is made without torch."""
        if self.convnet_names:
            return not altered and bool(re.fullmatch(self.convnet_names, architecture))
        return self.transformer or bool(self.convnet)

    def convnet_code(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.convnet}")

    def code(self) -> ModuleType:
        return importlib.import_module(f"{__name__}.{self.module}")


FAMILIES = {
    "dinov2": Family(
        "dinov2",
        transformer=True,
        tapped=True,
        timm_names=r"vit_(small|base|large)_patch14(_reg4)?_dinov2(\..*)?",
    ),
    "siglip": Family("siglip", transformer=True, worded=True),
    "timm": Family(
        "timm_models", convnet="mobilenet", convnet_names=r"mobilenetv3_large_100(\..*)?"
    ),
    "scratch": Family("resnets", convnet="resnet_graph"),
}
