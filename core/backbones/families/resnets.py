"""The residual networks that the two papers train from scratch."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from handful.core.backbones.spec import NetworkSpec
from handful.core.errors import HandfulError


class _Convolution(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        # oneDNN crashes on the gradient of a narrow strided 1x1 convolution; this is the same sum.
        if self.training and input.is_cpu and self.kernel_size == (1, 1):
            step = self.stride[0]
            return nn.functional.conv2d(input[..., ::step, ::step], self.weight)
        return super().forward(input)


def _convolution(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        _Convolution(inputs, outputs, size, stride, padding=size // 2, bias=False),
        nn.BatchNorm2d(outputs),
    )


class Residual(nn.Module):
    def __init__(self, body: nn.Module, shortcut: nn.Module, finish: nn.Module) -> None:
        super().__init__()
        self.body, self.shortcut, self.finish = body, shortcut, finish

    def forward(self, maps: Tensor) -> Tensor:
        return self.finish(self.body(maps) + self.shortcut(maps))


class ResNet(nn.Module):
    """Normalised images [N, 3, H, W] to embeddings [N, width].

    Manifold mix-up blends feature maps between `layers`.
    """

    def __init__(self, layers: list[nn.Module], width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.width = width
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out")

    def forward(self, images: Tensor) -> Tensor:
        return self.pool(self.layers(images))

    @staticmethod
    def pool(maps: Tensor) -> Tensor:
        return torch.mean(maps, dim=(2, 3))


def _basic_block(inputs: int, outputs: int, stride: int = 1) -> Residual:
    reshapes = stride != 1 or inputs != outputs
    return Residual(
        nn.Sequential(
            _convolution(inputs, outputs, stride=stride), nn.ReLU(), _convolution(outputs, outputs)
        ),
        _convolution(inputs, outputs, 1, stride) if reshapes else nn.Identity(),
        nn.ReLU(),
    )


def _staged(stem: nn.Module, channels: list[int], blocks: int) -> ResNet:
    layers: list[nn.Module] = []
    for index, outputs in enumerate(channels):
        first = (
            [_basic_block(channels[index - 1], outputs, stride=2)]
            if index
            else [stem, _basic_block(outputs, outputs)]
        )
        rest = [_basic_block(outputs, outputs) for _ in range(blocks - 1)]
        layers.append(nn.Sequential(*first, *rest))
    return ResNet(layers, channels[-1])


def _resnet20(channels: list[int]) -> ResNet:
    return _staged(nn.Sequential(_convolution(3, channels[0]), nn.ReLU()), channels, blocks=3)


def _resnet18(channels: list[int]) -> ResNet:
    stem = nn.Sequential(
        _convolution(3, channels[0], 7, stride=2), nn.ReLU(), nn.MaxPool2d(3, 2, padding=1)
    )
    return _staged(stem, channels, blocks=2)


def _resnet12(channels: list[int]) -> ResNet:
    layers: list[nn.Module] = [
        Residual(
            nn.Sequential(
                _convolution(inputs, outputs),
                nn.LeakyReLU(0.1),
                _convolution(outputs, outputs),
                nn.LeakyReLU(0.1),
                _convolution(outputs, outputs),
            ),
            _convolution(inputs, outputs, 1),
            # The activation is monotonic, so pooling first gives the same for less work.
            nn.Sequential(nn.MaxPool2d(2), nn.LeakyReLU(0.1)),
        )
        for inputs, outputs in zip([3, *channels], channels, strict=False)
    ]
    return ResNet(layers, channels[-1])


_ARCHITECTURES: dict[str, tuple[Callable[[list[int]], ResNet], tuple[int, ...]]] = {
    "resnet12": (_resnet12, (64, 160, 320, 640)),
    "resnet18": (_resnet18, (64, 128, 256, 512)),
    "resnet20": (_resnet20, (16, 32, 64)),
}
WIDEST = 4


def build(architecture: str, scale: float = 1.0) -> ResNet:
    """An untrained network with `scale` times the paper's channels in every layer."""
    if architecture not in _ARCHITECTURES:
        raise HandfulError(
            f"There is no network called {architecture}. Choose from {', '.join(_ARCHITECTURES)}."
        )
    if not 0 < scale <= WIDEST:
        raise HandfulError(f"A network's scale must be above 0 and at most {WIDEST}.")
    make, channels = _ARCHITECTURES[architecture]
    return make([max(1, round(count * scale)) for count in channels])


def build_module(spec: NetworkSpec, weights: Path) -> nn.Module:
    with torch.device("meta"):  # so that a record cannot ask for more memory than its weights take
        body = build(spec.architecture, **spec.arguments)
    body.load_state_dict(load_file(weights), assign=True)
    return body.float()
