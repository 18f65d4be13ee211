"""Rounding a transformer's weights to 8 bits, in the rotated form that the CPU's graph has.

A GPU runs the same rounded weights. Rounding shifts every embedding slightly, and the transform
magnifies that: classes taught on both sides of the shift would take each other's images.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handful.core.backbones.families.transformer import Block, Encoder, Linear
from handful.core.common.arrays import TINY, Floats

HIDDEN_GROUP = 16  # the hidden layer's rotation cannot be folded away, so it is done in groups


def spreading_rotation(size: int) -> Floats:
    """An orthogonal matrix whose entries are of nearly one size: Hadamard's, where there is one."""
    odd = size // (size & -size)
    angles = 2 * np.pi * np.outer(np.arange(odd), np.arange(odd)) / odd
    matrix = np.cos(angles) + np.sin(angles)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    # Random signs, lest a vector whose components are alike be gathered into one.
    signs = np.random.RandomState(size).choice([-1, 1], (size, 1))
    return (signs * matrix / math.sqrt(size)).astype(np.float32)


def random_rotation(size: int, seed: int) -> Floats:
    turn, upper = np.linalg.qr(np.random.RandomState(seed).normal(size=(size, size)))
    return (turn * np.sign(np.diag(upper))).astype(np.float32)  # the same on every machine


def in_steps(layer: Linear) -> tuple[NDArray[np.int8], Floats]:
    """The weights in whole steps, and each output's step."""
    # A bias may be counted in steps too, and must then fit in 32 bits.
    reach = np.maximum(np.abs(layer.weight).max(axis=0), np.abs(layer.bias) * 1e-5)
    steps = np.maximum(reach, TINY) / 127
    return np.rint(layer.weight / steps).astype(np.int8), steps


class Rotations:
    """Tokens are centred and rotated, so that a layer norm only scales them."""

    def __init__(self, encoder: Encoder) -> None:
        width = encoder.width
        self.tokens = spreading_rotation(width)
        self.onto_tokens = self.tokens - self.tokens.mean(axis=0)
        self.hidden = spreading_rotation(HIDDEN_GROUP)
        self._heads = np.kron(
            np.eye(encoder.heads, dtype=np.float32), spreading_rotation(width // encoder.heads)
        )

    def applied(self, block: Block) -> Block:
        """The block for rotated tokens, values and hidden units."""
        return _turned(block, self.tokens, self.onto_tokens, self._heads, self.hidden)

    def rounded(self, block: Block) -> Block:
        """The block for plain tokens, with just the errors of its rounded weights."""
        turned = self.applied(block)
        layers: dict[str, Any] = {
            name: Linear(np.multiply(*in_steps(layer)), layer.bias)
            for name, layer in vars(turned).items()
            if isinstance(layer, Linear) and not (name == "expand" and block.exact_expand)
        }
        coarse = replace(turned, **layers)
        return _turned(coarse, self.tokens.T, self.tokens.T, self._heads.T, self.hidden.T)


def _turned(block: Block, reading: Floats, writing: Floats, heads: Floats, hidden: Floats) -> Block:
    def reader(layer: Linear) -> Linear:
        return Linear(reading.T @ layer.weight, layer.bias)

    def writer(weight: Floats, bias: Floats) -> Linear:
        return Linear(weight @ writing, bias @ writing)

    contract = block.contract.weight
    groups = contract.reshape(-1, HIDDEN_GROUP, contract.shape[1])
    return replace(
        block,
        queries=reader(block.queries),
        keys=reader(block.keys),
        values=reader(Linear(block.values.weight @ heads, block.values.bias @ heads)),
        mix=writer(heads.T @ block.mix.weight, block.mix.bias),
        expand=reader(block.expand),
        contract=writer((hidden.T @ groups).reshape(contract.shape), block.contract.bias),
    )
