"""DINOv2 (Oquab et al.), with or without registers, from weights as timm saves them."""

from pathlib import Path
from typing import Any

import numpy as np

from handful.core.backbones.families.transformer import (
    Block,
    Encoder,
    Tensors,
    VisionTransformer,
    head_count,
    patch_layer,
    resized_positions,
)
from handful.core.backbones.spec import NetworkSpec

USUAL_SIDE = 224


def describe(side: int, weights: Path) -> dict[str, Any]:
    """What the record of an uncatalogued DINOv2 says besides that of any timm model."""
    tensors = Tensors(weights)
    depth = sum(name.endswith(".attn.qkv.weight") for name in tensors.names)
    return {
        "taps": [["class", max(depth // 4, 1)], ["class", depth], ["patches", max(depth - 1, 1)]],
        "width": 3 * tensors["cls_token"].shape[-1],
        "side": min(side, USUAL_SIDE),
    }


def read_transformer(spec: NetworkSpec, weights: Path) -> VisionTransformer:
    tensors = Tensors(weights)
    kernel = tensors["patch_embed.proj.weight"]
    width, _, _, patch_side = kernel.shape
    positions, prefix = tensors["pos_embed"][0], tensors["cls_token"][0]
    if "reg_token" in tensors.names:
        prefix = np.concatenate([prefix, tensors["reg_token"][0]])
    else:
        prefix, positions = prefix + positions[:1], positions[1:]
    heads, depth = head_count(spec.arguments, width), max(tap.block for tap in spec.taps)
    blocks = tuple(_block(tensors, f"blocks.{index}", heads) for index in range(depth))
    return VisionTransformer(
        patch_side=patch_side,
        patches=patch_layer(spec, kernel, tensors["patch_embed.proj.bias"]),
        positions=resized_positions(positions, spec.side // patch_side),
        prefix=prefix,
        encoder=Encoder(blocks, *tensors.norm("norm"), heads),
    )


def _block(tensors: Tensors, stem: str, heads: int) -> Block:
    fused = tensors.linear(f"{stem}.attn.qkv").after(*tensors.norm(f"{stem}.norm1"))
    queries, keys, values = fused.thirds()
    return Block(
        queries=queries.scaled((heads / len(fused.weight)) ** 0.5),
        keys=keys,
        values=values,
        mix=tensors.linear(f"{stem}.attn.proj").scaled(tensors[f"{stem}.ls1.gamma"]),
        expand=tensors.linear(f"{stem}.mlp.fc1").after(*tensors.norm(f"{stem}.norm2")),
        contract=tensors.linear(f"{stem}.mlp.fc2").scaled(tensors[f"{stem}.ls2.gamma"]),
    )
