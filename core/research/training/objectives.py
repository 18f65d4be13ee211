"""The losses that train a backbone. Equation numbers are those of the EPRC paper."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from handful.core.backbones.families.resnets import ResNet
from handful.core.learning.method import Method
from handful.core.research.training.augmenting import augmented, rotations, some_rotated
from handful.core.research.training.episode_losses import projection_loss
from handful.core.research.training.recipes import Recipe


class CosineClassifier(nn.Linear):
    def __init__(self, width: int, classes: int, sharpness: float) -> None:
        super().__init__(width, classes, bias=False)
        self.sharpness = sharpness

    def forward(self, input: Tensor) -> Tensor:
        unit = functional.normalize
        return functional.linear(self.sharpness * unit(input), unit(self.weight))


def classifier_for(recipe: Recipe, width: int, classes: int) -> nn.Module:
    layers: list[nn.Module] = [nn.Dropout(recipe.dropout)]
    if recipe.hidden:
        # This layer collapses each base class to a point, so that the embedding need not.
        widening = nn.Linear(width, recipe.hidden, bias=False)
        layers += [widening, nn.BatchNorm1d(recipe.hidden), nn.ReLU()]
        width = recipe.hidden
    if recipe.classifier == "cosine":
        return nn.Sequential(*layers, CosineClassifier(width, classes, recipe.sharpness))
    return nn.Sequential(*layers, nn.Linear(width, classes))


class Objective(nn.Module):
    """A loss of augmented images [N, 3, H, W] and their labels [N]."""

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, pixels: Tensor, labels: Tensor) -> Tensor:
        return self.loss(augmented(pixels), labels)


class Classification(Objective):
    """Eq. 1, which is also Eq. 2 of the feature-transformation paper: mean cross-entropy."""

    angle_shares: tuple[float, ...] = (1,)  # of the angles that it must tell apart too

    def __init__(self, network: ResNet, classifier: nn.Module) -> None:
        super().__init__()
        self.network, self.classifier = network, classifier

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(self.classifier(self.network(images)), labels)


class Rotation(Classification):
    """Eq. 2 plus Eq. 3: name the class and the angle of each image at four rotations."""

    angle_shares = (0.25,) * 4

    def __init__(self, network: ResNet, classifier: nn.Module) -> None:
        super().__init__(network, classifier)
        self.angle_classifier = nn.Linear(network.width, 4)

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        turned, turns = rotations(images)
        embeddings = self.network(turned)
        of_class = functional.cross_entropy(self.classifier(embeddings), labels.repeat(4))
        return of_class + functional.cross_entropy(self.angle_classifier(embeddings), turns)


class VirtualClasses(Classification):
    """Rotates a share of the batch, and counts each class at each angle as a class of its own.

    Batches are shuffled, so the first images serve. The classifier has four outputs a class.
    """

    def __init__(self, network: ResNet, classifier: nn.Module, share: float) -> None:
        super().__init__(network, classifier)
        self.share, self.angle_shares = share, (1 - share, *[share / 3] * 3)

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        turned, turns = some_rotated(images, self.share)
        logits = self.classifier(self.network(turned))
        return functional.cross_entropy(logits, labels + turns * (logits.shape[1] // 4))


def mixing_shares(count: int, device: torch.device) -> Tensor:
    """Draws from Beta(2, 2), which is the law of the median of three uniform draws."""
    draws = torch.rand(3, count, device=device)
    return draws.sum(0) - draws.amax(0) - draws.amin(0)


class Mixup(Classification):
    """Eq. 4 to 6. Batches are shuffled, so each image is paired with the one before it."""

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        depth = torch.randint(len(self.network.layers) + 1, (), device=images.device)
        return self.mixed_loss(images, labels, depth, mixing_shares(len(images), images.device))

    def mixed_loss(self, images: Tensor, labels: Tensor, depth: Tensor, shares: Tensor) -> Tensor:
        """Mix after `depth` layers, keeping `shares` [N] of each image's own maps."""

        def mixed(maps: Tensor, here: int) -> Tensor:
            # Mixing everywhere, by nothing but at `depth`, keeps the step one fixed CUDA graph.
            other = ((1 - shares) * (depth == here)).to(maps.dtype)[:, None, None, None]
            return maps + other * (maps.roll(1, 0) - maps)

        maps = mixed(images, 0)
        for here, layer in enumerate(self.network.layers, start=1):
            maps = mixed(layer(maps), here)
        logits = self.classifier(self.network.pool(maps))
        own = functional.cross_entropy(logits, labels, reduction="none")
        partner = functional.cross_entropy(logits, labels.roll(1), reduction="none")
        return (shares * own + (1 - shares) * partner).mean()


class Episode(Objective):
    """Eq. 7 to 12, through the backbone. The images are each class's support, then its queries."""

    def __init__(self, network: ResNet, projection: Tensor, method: Method) -> None:
        super().__init__()
        self.network, self.projection, self.method = network, nn.Parameter(projection), method

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        method = self.method
        counts = [method.meta_shots, method.meta_queries]
        support, queries = self.network(images).unflatten(0, (-1, sum(counts))).split(counts, 1)
        return projection_loss(
            support, queries, lambda x: x @ self.projection, method.zeta, method.alpha
        )
