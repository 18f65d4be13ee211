"""The networks of `resnet_plans` as torch modules, for training and for a GPU."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from handful.core.backbones.families.resnet_plans import (
    Convolution,
    Layer,
    MaxPool,
    Relu,
    Skip,
    plan_of,
)
from handful.core.backbones.spec import NetworkSpec


class _Convolution(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        # oneDNN crashes on the gradient of a narrow strided 1x1 convolution; this is the same sum.
        if self.training and input.is_cpu and self.kernel_size == (1, 1):
            step = self.stride[0]
            return nn.functional.conv2d(input[..., ::step, ::step], self.weight)
        return super().forward(input)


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


def _module(layer: Layer) -> nn.Module:
    match layer:
        case Convolution(inputs, outputs, size, stride):
            return nn.Sequential(
                _Convolution(inputs, outputs, size, stride, padding=size // 2, bias=False),
                nn.BatchNorm2d(outputs),
            )
        case Relu(leak):
            return nn.LeakyReLU(leak) if leak else nn.ReLU()
        case MaxPool(size, stride, padding):
            return nn.MaxPool2d(size, stride, padding)
        case Skip(body, shortcut, finish):
            return Residual(_module(body), _module(shortcut), _module(finish))
        case list():
            return nn.Sequential(*map(_module, layer))


def build(architecture: str, scale: float = 1.0) -> ResNet:
    """An untrained network with `scale` times the paper's channels in every layer."""
    plan = plan_of(architecture, scale)
    return ResNet([_module(stage) for stage in plan.stages], plan.width)


def build_module(spec: NetworkSpec, weights: Path) -> nn.Module:
    with torch.device("meta"):  # so that a record cannot ask for more memory than its weights take
        body = build(spec.architecture, **spec.arguments)
    body.load_state_dict(load_file(weights), assign=True)
    return body.float()
