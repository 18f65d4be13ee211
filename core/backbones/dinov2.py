"""DINOv2's weights, read without torch and folded into as few matrices as will do."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats

HEAD_WIDTH = 64
NORM_EPSILON = 1e-6


@dataclass(frozen=True)
class Linear:
    weight: Floats  # [inputs, outputs]
    bias: Floats

    def after(self, scale: Floats, shift: Floats) -> "Linear":
        """The layer that gives for x what this one gives for x * scale + shift."""
        return Linear(scale[:, None] * self.weight, shift @ self.weight + self.bias)

    def scaled(self, scale: Floats | float) -> "Linear":
        return Linear(self.weight * scale, self.bias * scale)


@dataclass(frozen=True)
class Block:
    """A transformer block whose norms have no weights and whose branches need no scaling."""

    queries: Linear  # attention's own scaling is in here
    keys: Linear
    values: Linear
    mix: Linear
    expand: Linear
    contract: Linear


@dataclass(frozen=True)
class Transformer:
    patch_side: int
    patches: Linear  # from a patch's raw pixels, in row, column, colour order
    positions: Floats  # [patches, width]
    prefix: Floats  # the class token and any registers, [count, width]
    blocks: tuple[Block, ...]
    norm_scale: Floats
    norm_shift: Floats
    heads: int


def read_transformer(spec: BackboneSpec, weights: Path) -> Transformer:
    tensors = {name: value.astype(np.float32) for name, value in load_file(weights).items()}
    kernel = tensors["patch_embed.proj.weight"]
    width, _, _, patch_side = kernel.shape
    mean, std = np.tile(np.array([spec.mean, spec.std], np.float32), patch_side**2)
    patches = Linear(
        kernel.transpose(2, 3, 1, 0).reshape(-1, width), tensors["patch_embed.proj.bias"]
    )
    positions, prefix = tensors["pos_embed"][0], tensors["cls_token"][0]
    if "reg_token" in tensors:
        prefix = np.concatenate([prefix, tensors["reg_token"][0]])
    else:
        prefix, positions = prefix + positions[:1], positions[1:]
    heads = spec.arguments.get("num_heads", width // HEAD_WIDTH)
    return Transformer(
        patch_side=patch_side,
        patches=patches.after(1 / (255 * std), -mean / std),
        positions=_resized(positions, spec.side // patch_side),
        prefix=prefix,
        blocks=tuple(_block(tensors, f"blocks.{index}.", heads) for index in range(spec.depth)),
        norm_scale=tensors["norm.weight"],
        norm_shift=tensors["norm.bias"],
        heads=heads,
    )


def _block(tensors: Mapping[str, Floats], stem: str, heads: int) -> Block:
    def pair(name: str) -> tuple[Floats, Floats]:
        return tensors[f"{stem}{name}.weight"].T, tensors[f"{stem}{name}.bias"]

    fused = Linear(*pair("attn.qkv")).after(*pair("norm1"))
    queries, keys, values = map(Linear, np.split(fused.weight, 3, axis=1), np.split(fused.bias, 3))
    return Block(
        queries=queries.scaled((heads / len(fused.weight)) ** 0.5),
        keys=keys,
        values=values,
        mix=Linear(*pair("attn.proj")).scaled(tensors[f"{stem}ls1.gamma"]),
        expand=Linear(*pair("mlp.fc1")).after(*pair("norm2")),
        contract=Linear(*pair("mlp.fc2")).scaled(tensors[f"{stem}ls2.gamma"]),
    )


def block_tensors(block: Block, heads: int) -> dict[str, Floats]:
    """The block under timm's names, with norms and layer scales that change nothing."""
    width = len(block.queries.weight)
    parts = block.queries.scaled((width / heads) ** 0.5), block.keys, block.values
    fused = Linear(np.hstack([one.weight for one in parts]), np.hstack([one.bias for one in parts]))
    ones = np.ones(width, np.float32)
    layers = {"attn.qkv": fused, "attn.proj": block.mix}
    layers |= {"mlp.fc1": block.expand, "mlp.fc2": block.contract}
    layers |= dict.fromkeys(("norm1", "norm2"), Linear(ones, 0 * ones))
    tensors = {"ls1.gamma": ones, "ls2.gamma": ones}
    for name, layer in layers.items():
        tensors |= {f"{name}.weight": layer.weight.T, f"{name}.bias": layer.bias}
    return tensors


def _resized(positions: Floats, rows: int) -> Floats:
    """Position embeddings for another grid. Pillow's bicubic filter is the one timm uses."""
    planes = positions.T.reshape(positions.shape[1], math.isqrt(len(positions)), -1)
    resized = [Image.fromarray(p).resize((rows, rows), Image.Resampling.BICUBIC) for p in planes]
    return np.array(resized).reshape(len(planes), -1).T
