"""The episodes' losses in torch, for training through a backbone."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Layer = Callable[[Tensor], Tensor]


def log_zeta(similarities: Tensor, zeta: int, alpha: float) -> Tensor:
    """The log of EPRC's Eq. 11 or 12, whose softmax is the probability of Eq. 10.

    zeta 1 = exp(alpha s);  zeta 2 = sigmoid(alpha (s - 1/2)) + sigmoid(alpha (-s - 1/2)).
    """
    if zeta == 1:
        return alpha * similarities
    return torch.logaddexp(
        functional.logsigmoid(alpha * (similarities - 0.5)),
        functional.logsigmoid(alpha * (-similarities - 0.5)),
    )


def episode_loss(support: Tensor, queries: Tensor, layer: Layer, zeta: int, alpha: float) -> Tensor:
    """Cross-entropy of queries [W, Q, d] against the means of support [W, S, d], by cosine."""
    ways, asked = queries.shape[:2]
    prototypes = functional.normalize(layer(support.mean(dim=1)).float(), dim=-1)
    features = functional.normalize(layer(queries.flatten(0, 1)).float(), dim=-1)
    truth = torch.arange(ways * asked, device=queries.device) // asked
    return functional.cross_entropy(log_zeta(features @ prototypes.T, zeta, alpha), truth)


def projection_loss(
    support: Tensor, queries: Tensor, projection: Layer, zeta: int, alpha: float
) -> Tensor:
    """EPRC's meta-training loss, Eq. 7 to 12: on cos(tanh(Proj(.)), tanh(Proj(.)))."""
    return episode_loss(support, queries, lambda x: torch.tanh(projection(x)), zeta, alpha)
