"""The networks of `resnet_plans` as torch modules, for training and for a GPU."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from handful.core.backbones.families.resnet_plans import (
    Convolution,
    Layer,
    MaxPool,
    Plan,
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


class Viewing(nn.Module):
    """A trained network's embedding as its `Plan` has it: of several views, and several stages."""

    def __init__(self, network: ResNet, plan: Plan) -> None:
        super().__init__()
        self.layers, self.plan = network.layers, plan

    def forward(self, images: Tensor) -> Tensor:
        plan = self.plan
        sides = [images, images.flip(3)][: plan.views]
        maps = torch.cat([it.rot90(turns, (2, 3)) for it in sides for turns in range(plan.angles)])
        means = []
        for layer in self.layers:
            maps = layer(maps)
            means.append(ResNet.pool(maps))
        each = torch.cat(means[-plan.blocks :], 1).unflatten(0, (len(sides), plan.angles, -1))
        return each.mean(0).transpose(0, 1).flatten(1)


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


def _network(plan: Plan) -> ResNet:
    return ResNet([_module(stage) for stage in plan.stages], plan.channels[-1])


def build(architecture: str, scale: float = 1.0) -> ResNet:
    """An untrained network with `scale` times the paper's channels in every layer."""
    return _network(plan_of(architecture, scale))


def build_module(spec: NetworkSpec, weights: Path) -> nn.Module:
    with torch.device("meta"):  # so that a record cannot ask for more memory than its weights take
        plan = plan_of(spec.architecture, **spec.arguments)
        body = Viewing(_network(plan), plan)
    body.load_state_dict(load_file(weights), assign=True)
    return body.float()
