"""The graph of a network that `train` made."""

from handful.core.backbones.families.convnet import Convnet
from handful.core.backbones.families.resnet_plans import (
    Convolution,
    Layer,
    MaxPool,
    Relu,
    Skip,
    plan_of,
)


def embedding(g: Convnet) -> str:
    stages = plan_of(g.spec.architecture, **g.spec.arguments).stages
    return g("GlobalAveragePool", _written(g, stages, "layers", g.picture()))


def _written(g: Convnet, layer: Layer, name: str, maps: str) -> str:
    match layer:
        case Convolution(inputs, outputs, size, stride):
            if g.tensors[f"{name}.0.weight"].shape != (outputs, inputs, size, size):
                raise ValueError("the record describes another network")
            return g.normed(maps, f"{name}.0", f"{name}.1", stride)
        case Relu(leak):
            return g("LeakyRelu", maps, alpha=leak) if leak else g("Relu", maps)
        case MaxPool(size, stride, padding):
            return g(
                "MaxPool", maps, kernel_shape=[size] * 2, strides=[stride] * 2, pads=[padding] * 4
            )
        case Skip(body, shortcut, finish):
            changed = _written(g, body, f"{name}.body", maps)
            added = g("Add", changed, _written(g, shortcut, f"{name}.shortcut", maps))
            return _written(g, finish, f"{name}.finish", added)
        case list():
            for place, part in enumerate(layer):
                maps = _written(g, part, f"{name}.{place}", maps)
            return maps
