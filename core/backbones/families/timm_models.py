"""Any network that timm can build, whose embedding is what it gives with no classifier."""

from functools import partial
from pathlib import Path

import timm
import torch
from torch import nn

from handful.core.backbones.spec import NetworkSpec


def build_module(spec: NetworkSpec, weights: Path) -> nn.Module:
    create = partial(timm.create_model, spec.architecture, num_classes=0, **spec.arguments)
    if spec.arguments:
        with torch.device("meta"):
            if sum(part.numel() for part in create().parameters()) > weights.stat().st_size:
                raise ValueError("the record asks for a far larger network than its weights")
    overlay = {"file": str(weights), "custom_load": False}
    return create(pretrained=True, pretrained_cfg_overlay=overlay)
