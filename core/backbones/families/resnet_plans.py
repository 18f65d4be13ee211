"""The residual networks that are trained from scratch, described without torch.

`resnets` makes torch modules of a plan, and `resnet_graph` an ONNX graph. A list is a sequence,
and a layer's place in the lists is its name among the weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from handful.core.errors import HandfulError

WIDEST = 4
VIEWS = (1, 2, 8)  # the picture alone; with its mirror image; both at four angles
MOST_BLOCKS = 2


@dataclass(frozen=True)
class Convolution:
    """Without a bias, and followed by a batch norm."""

    inputs: int
    outputs: int
    size: int = 3
    stride: int = 1


@dataclass(frozen=True)
class Relu:
    leak: float = 0.0


@dataclass(frozen=True)
class MaxPool:
    size: int
    stride: int
    padding: int = 0


@dataclass(frozen=True)
class Skip:
    """finish(body(x) + shortcut(x))."""

    body: "Layer"
    shortcut: "Layer"
    finish: "Layer"


Layer: TypeAlias = Convolution | Relu | MaxPool | Skip | list["Layer"]


class Plan(NamedTuple):
    """An embedding is the means of the last `blocks` stages' maps, for each angle in turn.

    The picture and its mirror image, which are turned alike, are averaged.
    """

    stages: list[Layer]
    channels: list[int]  # of each stage's maps
    views: int = 1
    blocks: int = 1

    @property
    def angles(self) -> int:
        return max(1, self.views // 2)

    @property
    def width(self) -> int:
        return self.angles * sum(self.channels[-self.blocks :])


def _basic_block(inputs: int, outputs: int, stride: int = 1) -> Skip:
    reshapes = stride != 1 or inputs != outputs
    return Skip(
        [Convolution(inputs, outputs, stride=stride), Relu(), Convolution(outputs, outputs)],
        Convolution(inputs, outputs, 1, stride) if reshapes else [],
        Relu(),
    )


def _staged(stem: Layer, channels: list[int], blocks: int) -> list[Layer]:
    stages: list[Layer] = []
    for index, outputs in enumerate(channels):
        first: list[Layer] = (
            [_basic_block(channels[index - 1], outputs, stride=2)]
            if index
            else [stem, _basic_block(outputs, outputs)]
        )
        stages.append([*first, *[_basic_block(outputs, outputs)] * (blocks - 1)])
    return stages


def _resnet20(channels: list[int]) -> list[Layer]:
    return _staged([Convolution(3, channels[0]), Relu()], channels, blocks=3)


def _resnet18(channels: list[int]) -> list[Layer]:
    stem: Layer = [Convolution(3, channels[0], 7, stride=2), Relu(), MaxPool(3, 2, padding=1)]
    return _staged(stem, channels, blocks=2)


def _resnet12(channels: list[int]) -> list[Layer]:
    leaky = Relu(0.1)
    return [
        Skip(
            [
                Convolution(inputs, outputs),
                leaky,
                Convolution(outputs, outputs),
                leaky,
                Convolution(outputs, outputs),
            ],
            Convolution(inputs, outputs, 1),
            # The activation is monotonic, so pooling first gives the same for less work.
            [MaxPool(2, 2), leaky],
        )
        for inputs, outputs in zip([3, *channels], channels, strict=False)
    ]


_ARCHITECTURES: dict[str, tuple[Callable[[list[int]], list[Layer]], tuple[int, ...]]] = {
    "resnet12": (_resnet12, (64, 160, 320, 640)),
    "resnet18": (_resnet18, (64, 128, 256, 512)),
    "resnet20": (_resnet20, (16, 32, 64)),
}


def plan_of(architecture: str, scale: float = 1.0, views: int = 1, blocks: int = 1) -> Plan:
    """With `scale` times the paper's channels in every layer."""
    if architecture not in _ARCHITECTURES:
        raise HandfulError(
            f"There is no network called {architecture}. Choose from {', '.join(_ARCHITECTURES)}."
        )
    if not 0 < scale <= WIDEST:
        raise HandfulError(f"A network's scale must be above 0 and at most {WIDEST}.")
    if views not in VIEWS or not 1 <= blocks <= MOST_BLOCKS:
        raise HandfulError(
            f"Choose views from {', '.join(map(str, VIEWS))}, and blocks from 1 to {MOST_BLOCKS}."
        )
    make, usual = _ARCHITECTURES[architecture]
    channels = [max(1, round(count * scale)) for count in usual]
    return Plan(make(channels), channels, views, blocks)
