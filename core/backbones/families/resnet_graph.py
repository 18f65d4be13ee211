"""The graph of a network that `train` made."""

import numpy as np

from handful.core.backbones.families.convnet import Convnet
from handful.core.backbones.families.resnet_plans import (
    Convolution,
    Layer,
    MaxPool,
    Plan,
    Relu,
    Skip,
    plan_of,
)


def embedding(g: Convnet) -> str:
    plan = plan_of(g.spec.architecture, **g.spec.arguments)
    maps, means = g.picture() if plan.views == 1 else _views(g, plan), []
    for place, stage in enumerate(plan.stages):
        maps = _written(g, stage, f"layers.{place}", maps)
        if place >= len(plan.stages) - plan.blocks:
            means.append(g("GlobalAveragePool", maps))
    g.channels = plan.width
    joined = g("Concat", *means, axis=1)
    if plan.views == 1:
        return joined
    return g("GlobalAveragePool", g("Transpose", g("Reshape", joined, [1, 2, -1]), perm=[0, 2, 1]))


def _views(g: Convnet, plan: Plan) -> str:
    """[views, 3, side, side]: the picture at each angle, then its mirror image at each."""
    places = np.arange(g.spec.side**2, dtype=np.int32).reshape(g.spec.side, -1)
    views = [np.rot90(it, n) for it in (places, places[:, ::-1]) for n in range(plan.angles)]
    picked = g("Gather", g("Reshape", g.picture(), [3, -1]), np.stack(views), axis=1)
    return g("Transpose", picked, perm=[1, 0, 2, 3])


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
