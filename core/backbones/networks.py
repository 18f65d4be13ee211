"""Every backbone as a torch module: what a GPU runs, and what the CPU's graphs must match."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from handful.core.backbones.dinov2 import Transformer, block_tensors, read_transformer
from handful.core.backbones.downloads.weights import misfit
from handful.core.backbones.rounding import Rotations
from handful.core.backbones.spec import BackboneSpec


class Network(nn.Module):
    """uint8 pixels [N, side, side, 3] to embeddings [N, width]."""

    def __init__(self, spec: BackboneSpec, body: nn.Module) -> None:
        super().__init__()
        self.spec = spec
        self.body = body
        self.mean = nn.Buffer(255 * torch.tensor(spec.mean).view(3, 1, 1))
        self.scale = nn.Buffer(1 / (255 * torch.tensor(spec.std).view(3, 1, 1)))

    def forward(self, pixels: Tensor) -> Tensor:
        images = (pixels.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) * self.scale
        return _tapped(self.body, images, self.spec) if self.spec.taps else self.body(images)


def build_network(spec: BackboneSpec, weights: Path, *, rounded: bool = False) -> Network:
    """With `rounded`, DINOv2 has the weights of the CPU's 8-bit graph, as floats."""
    try:
        body = _scratch_body(spec, weights) if spec.family == "scratch" else _timm(spec, weights)
        if rounded and spec.family == "dinov2":
            _round_blocks(body, read_transformer(spec, weights))
    except Exception as error:  # a record and weights that disagree can fail in any way
        raise misfit(spec) from error
    return Network(spec, body).eval().requires_grad_(False)


def blank(spec: BackboneSpec, count: int) -> Tensor:
    return torch.zeros(count, spec.side, spec.side, 3, dtype=torch.uint8)


def _scratch_body(spec: BackboneSpec, weights: Path) -> nn.Module:
    from handful.core.backbones.families.resnets import build

    with torch.device("meta"):  # so that a record cannot ask for more memory than its weights take
        body = build(spec.architecture, **spec.arguments)
    body.load_state_dict(load_file(weights), assign=True)
    return body.float()


def _timm(spec: BackboneSpec, weights: Path) -> nn.Module:
    import timm

    size = {"img_size": spec.side} if spec.family == "dinov2" else {}
    create = partial(
        timm.create_model, spec.architecture, num_classes=0, **{**spec.arguments, **size}
    )
    if spec.arguments:
        with torch.device("meta"):
            if sum(part.numel() for part in create().parameters()) > weights.stat().st_size:
                raise ValueError("the record asks for a far larger network than its weights")
    overlay = {"file": str(weights), "custom_load": False}
    return create(pretrained=True, pretrained_cfg_overlay=overlay)


def _round_blocks(body: Any, net: Transformer) -> None:
    rotations = Rotations(net)
    for module, block in zip(body.blocks, net.blocks, strict=False):
        tensors = block_tensors(rotations.rounded(block), net.heads)
        module.load_state_dict({name: torch.from_numpy(one) for name, one in tensors.items()})


def _tapped(body: Any, images: Tensor, spec: BackboneSpec) -> Tensor:
    tokens = body._pos_embed(body.patch_embed(images))
    spans = {"class": slice(1), "patches": slice(body.num_prefix_tokens, None)}
    parts = {}
    for number, block in enumerate(body.blocks[: spec.depth], start=1):
        tokens = block(tokens)
        for tap in spec.taps:
            if tap.block == number:
                parts[tap] = tap.weight * body.norm(tokens[:, spans[tap.token]]).mean(1)
    return torch.cat([parts[tap] for tap in spec.taps], 1)
