"""Muon (Jordan and others, 2024) for convolutions that batch norm follows.

torch's own takes only matrices, and its rate cannot change within a CUDA graph.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.9
TURN = 0.25  # how far a step turns a layer's weights, in radians for a unit of learning rate
QUINTIC = (3.4445, -4.7750, 2.0315)
ITERATIONS = 4


def orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values brought near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = first * matrix + (third * gram + fifth * gram @ gram) @ matrix
    return matrix


class Muon:
    """Steps alike in every direction of a layer's momentum, the faint ones too.

    Batch norm makes the weights' length irrelevant, so it is held fixed in place of weight decay.
    """

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self._weights = weights
        self.momenta = [torch.zeros_like(it) for it in weights]

    def restore(self, momenta: Sequence[Tensor]) -> None:
        for momentum, saved in zip(self.momenta, momenta, strict=True):
            momentum.copy_(saved)

    @torch.no_grad()
    def step(self, rate: Tensor, in_bfloat16: bool) -> None:
        for weights, momentum in zip(self._weights, self.momenta, strict=True):
            assert weights.grad is not None
            momentum.mul_(MOMENTUM).add_(weights.grad)
            ahead = weights.grad.add(momentum, alpha=MOMENTUM).permute(0, 2, 3, 1)  # as in memory
            matrix = ahead.flatten(1).to(torch.bfloat16 if in_bfloat16 else torch.float32)
            change = orthogonalised(matrix).float().reshape(ahead.shape).permute(0, 3, 1, 2)
            length = weights.norm()
            weights.sub_(change * (TURN * rate * length / (change.norm() + 1e-12)))
            weights.mul_(length / weights.norm())
