"""A plain transformer's weights, without torch and folded into as few matrices as will do."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from safetensors import safe_open

from handful.core.backbones.spec import NetworkSpec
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

    def thirds(self) -> list["Linear"]:
        return list(map(Linear, np.split(self.weight, 3, axis=1), np.split(self.bias, 3)))


@dataclass(frozen=True)
class Block:
    """A transformer block whose norms have no weights and whose branches need no scaling."""

    queries: Linear  # attention's own scaling is in here
    keys: Linear
    values: Linear
    mix: Linear
    expand: Linear
    contract: Linear
    exact_expand: bool = False  # for a layer whose input is too faint to be rounded


@dataclass(frozen=True)
class Encoder:
    blocks: tuple[Block, ...]
    norm_scale: Floats
    norm_shift: Floats
    heads: int
    gelu: Literal["none", "tanh"] = "none"  # the approximation, as ONNX and torch both name it
    uneven_attention: bool = False  # whether some tokens' attention output dwarfs the others'
    faint_blocks: int = 0  # how many of the first need all 8 bits of their inputs

    @property
    def width(self) -> int:
        return len(self.norm_scale)


@dataclass(frozen=True)
class Pooling:
    """Attention from one learned query to the normed tokens, then a block's second half."""

    scores: Floats  # [width, heads]
    values: Linear
    mix: Linear
    expand: Linear
    contract: Linear


@dataclass(frozen=True)
class VisionTransformer:
    """Its embedding is the `pooling` if it has one, and otherwise the record's taps."""

    patch_side: int
    patches: Linear  # from a patch's raw pixels, in row, column, colour order
    positions: Floats  # [patches, width]
    prefix: Floats  # any class token and registers, [count, width]
    encoder: Encoder
    pooling: Pooling | None = None


@dataclass(frozen=True)
class TextTransformer:
    """Its embedding is the last token, normed, through `projection`."""

    positions: Floats  # [tokens, width]
    encoder: Encoder
    projection: Linear


class Tensors:
    """A safetensors file's tensors whose names begin with `stem`, each read when asked for."""

    def __init__(self, file: Path, stem: str = "") -> None:
        self._file, self._stem = safe_open(file, "numpy"), stem
        names = self._file.keys()
        self.names = {name.removeprefix(stem) for name in names if name.startswith(stem)}

    def __getitem__(self, name: str) -> Floats:
        return self._file.get_tensor(self._stem + name).astype(np.float32, copy=False)

    def length(self, name: str) -> int:
        return self._file.get_slice(self._stem + name).get_shape()[0]

    def rows(self, name: str, start: int, end: int) -> Floats:
        return self._file.get_slice(self._stem + name)[start:end].astype(np.float32, copy=False)

    def norm(self, name: str) -> tuple[Floats, Floats]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, name: str) -> Linear:
        return Linear(self[f"{name}.weight"].T, self[f"{name}.bias"])


def head_count(arguments: Mapping[str, int], width: int) -> int:
    return arguments.get("num_heads", width // HEAD_WIDTH)


def patch_layer(spec: NetworkSpec, kernel: Floats, bias: Floats) -> Linear:
    """A convolution over normalised patches, as a layer on their raw pixels."""
    mean, std = np.tile(np.array([spec.mean, spec.std], np.float32), kernel.shape[-1] ** 2)
    layer = Linear(kernel.transpose(2, 3, 1, 0).reshape(-1, len(kernel)), bias)
    return layer.after(1 / (255 * std), -mean / std)


def resized_positions(positions: Floats, rows: int) -> Floats:
    """Position embeddings for another grid. Pillow's bicubic filter is the one timm uses."""
    planes = positions.T.reshape(positions.shape[1], math.isqrt(len(positions)), -1)
    resized = [Image.fromarray(p).resize((rows, rows), Image.Resampling.BICUBIC) for p in planes]
    return np.array(resized).reshape(len(planes), -1).T
