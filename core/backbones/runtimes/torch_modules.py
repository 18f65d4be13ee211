"""Every network as a torch module, from uint8 pixels [N, side, side, 3] to [N, width]."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor, nn
from torch.nn import functional

from handful.core.backbones.downloads.weights import misfit
from handful.core.backbones.families.transformer import (
    NORM_EPSILON,
    Block,
    Encoder,
    Linear,
    Pooling,
    Tensors,
    VisionTransformer,
)
from handful.core.backbones.runtimes.graph_cache import cached
from handful.core.backbones.runtimes.preparing import RECIPE
from handful.core.backbones.runtimes.rounding import Rotations
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats
from handful.core.errors import HandfulError

# Pixels are brought near -2..2, exactly, so that the patch layer's weights suit float16.
PIXEL_MIDDLE, PIXEL_SPREAD = 128, 64


def build_module(spec: NetworkSpec, weights: Path, *, rounded: bool = False) -> nn.Module:
    """With `rounded`, a transformer has the weights of the CPU's 8-bit graph, as floats."""
    family = spec.kind.code()
    module: nn.Module
    try:
        if spec.kind.transformer:
            module = _Transformer(spec, family.read_transformer(spec, weights), rounded)
        else:
            module = _Normalising(spec, family.build_module(spec, weights))
    except HandfulError:  # the cache could not be written
        raise
    except Exception as error:  # a record and weights that disagree can fail in any way
        raise misfit(spec) from error
    return module.eval().requires_grad_(False)


def blank(spec: NetworkSpec, count: int) -> Tensor:
    return torch.zeros(count, spec.side, spec.side, 3, dtype=torch.uint8)


def _rounded(spec: NetworkSpec, encoder: Encoder) -> Iterator[Block]:
    """Rounding takes seconds, so the cache keeps its result."""

    def make() -> bytes:
        tensors = {}
        for index, block in enumerate(map(Rotations(encoder).rounded, encoder.blocks)):
            for name, layer in _layers(block).items():
                tensors[f"{index}.{name}.weight"] = np.ascontiguousarray(layer.weight.T)
                tensors[f"{index}.{name}.bias"] = np.ascontiguousarray(layer.bias)
        return save(tensors)

    kept = Tensors(cached(f"{spec.fingerprint}-{RECIPE}-rounded", ".safetensors", make))
    for index, block in enumerate(encoder.blocks):
        layers: dict[str, Any] = {name: kept.linear(f"{index}.{name}") for name in _layers(block)}
        yield replace(block, **layers)


def _layers(block: Block) -> dict[str, Linear]:
    return {name: layer for name, layer in vars(block).items() if isinstance(layer, Linear)}


class _Normalising(nn.Module):
    def __init__(self, spec: NetworkSpec, body: nn.Module) -> None:
        super().__init__()
        self.body = body
        self.mean = nn.Buffer(255 * torch.tensor(spec.mean).view(3, 1, 1))
        self.scale = nn.Buffer(1 / (255 * torch.tensor(spec.std).view(3, 1, 1)))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.body((pixels.permute(0, 3, 1, 2).to(self.mean.dtype) - self.mean) * self.scale)


class _Transformer(nn.Module):
    def __init__(self, spec: NetworkSpec, net: VisionTransformer, rounded: bool) -> None:
        super().__init__()
        encoder, ones = net.encoder, np.ones(len(net.patches.weight), np.float32)
        blocks = _rounded(spec, encoder) if rounded else encoder.blocks
        self.taps, self.patch_side = spec.taps, net.patch_side
        self.patches = _Dense(net.patches.after(PIXEL_SPREAD * ones, PIXEL_MIDDLE * ones))
        self.positions, self.prefix = _buffer(net.positions), _buffer(net.prefix)
        self.blocks = nn.ModuleList(_Block(block, encoder) for block in blocks)
        self.norm_scale, self.norm_shift = _buffer(encoder.norm_scale), _buffer(encoder.norm_shift)
        self.pooling = _Pooling(net.pooling, encoder) if net.pooling else None

    def forward(self, pixels: Tensor) -> Tensor:
        count, side, rows = len(pixels), self.patch_side, pixels.shape[1] // self.patch_side
        patches = pixels.reshape(count, rows, side, rows, 3 * side).transpose(2, 3)
        patches = patches.reshape(count, rows * rows, -1).to(self.positions.dtype)
        x = self.patches((patches - PIXEL_MIDDLE) / PIXEL_SPREAD) + self.positions
        x = torch.cat([self.prefix.expand(count, -1, -1), x], dim=1)
        spans = {"class": slice(1), "patches": slice(len(self.prefix), None)}
        parts = {}
        for number, block in enumerate(self.blocks, start=1):
            x = block(x)
            for tap in self.taps:
                if tap.block == number:
                    mean = _normed(x[:, spans[tap.token]]).mean(dim=1)
                    parts[tap] = tap.weight * (mean * self.norm_scale + self.norm_shift)
        if self.pooling is not None:
            return self.pooling(_normed(x))
        return torch.cat([parts[tap] for tap in self.taps], dim=1)


class _Block(nn.Module):
    def __init__(self, block: Block, encoder: Encoder) -> None:
        super().__init__()
        self.heads = encoder.heads
        self.attend = _Dense(block.queries, block.keys, block.values)
        self.mix, self.feed = _Dense(block.mix), _Feed(block, encoder)

    def forward(self, x: Tensor) -> Tensor:
        thirds = self.attend(_normed(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        seen = functional.scaled_dot_product_attention(thirds[0], thirds[1], thirds[2], scale=1.0)
        return self.feed(x + self.mix(seen.transpose(1, 2).flatten(2)))


class _Pooling(nn.Module):
    def __init__(self, pooling: Pooling, encoder: Encoder) -> None:
        super().__init__()
        self.scores, self.values = _buffer(pooling.scores), _Dense(pooling.values)
        self.mix, self.feed = _Dense(pooling.mix), _Feed(pooling, encoder)

    def forward(self, tokens: Tensor) -> Tensor:
        shares = (tokens @ self.scores).softmax(dim=1)
        values = self.values(tokens).unflatten(2, (shares.shape[2], -1))
        return self.feed(self.mix((shares[..., None] * values).sum(dim=1).flatten(1)))


class _Feed(nn.Module):
    """A block's second half."""

    def __init__(self, layers: Block | Pooling, encoder: Encoder) -> None:
        super().__init__()
        self.expand, self.contract = _Dense(layers.expand), _Dense(layers.contract)
        self.gelu = nn.GELU(encoder.gelu)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.contract(self.gelu(self.expand(_normed(x))))


class _Dense(nn.Module):
    """Layers on one input, with their outputs end to end."""

    def __init__(self, *layers: Linear) -> None:
        super().__init__()
        self.weight = _buffer(np.vstack([layer.weight.T for layer in layers]))
        self.bias = _buffer(np.hstack([layer.bias for layer in layers]))

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight, self.bias)


def _normed(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=NORM_EPSILON)


def _buffer(values: Floats) -> Tensor:
    return nn.Buffer(torch.from_numpy(np.array(values, np.float32, order="C")))
