"""The graph of MobileNetV3-Large (Howard et al.), from weights as timm saves them."""

from handful.core.backbones.families.convnet import Convnet

# The stages of inverted residual blocks: how many, the first one's stride, and their activation.
STAGES = (
    (2, 2, "Relu"),
    (3, 2, "Relu"),
    (4, 2, "HardSwish"),
    (2, 1, "HardSwish"),
    (3, 2, "HardSwish"),
)


def embedding(g: Convnet) -> str:
    maps = g("HardSwish", g.normed(g.picture(), "conv_stem", "bn1", stride=2))
    inner = g("Relu", g.normed(maps, "blocks.0.0.conv_dw", "blocks.0.0.bn1", apart=True))
    maps = g("Add", g.normed(inner, "blocks.0.0.conv_pw", "blocks.0.0.bn2"), maps)
    for stage, (blocks, stride, activation) in enumerate(STAGES, start=1):
        maps = _block(g, f"blocks.{stage}.0", maps, stride, activation)
        for place in range(1, blocks):
            maps = g("Add", _block(g, f"blocks.{stage}.{place}", maps, 1, activation), maps)
    maps = g("HardSwish", g.normed(maps, "blocks.6.0.conv", "blocks.6.0.bn1"))
    return g("HardSwish", g.biased(g("GlobalAveragePool", maps), "conv_head"))


def _block(g: Convnet, stem: str, maps: str, stride: int, activation: str) -> str:
    maps = g(activation, g.normed(maps, f"{stem}.conv_pw", f"{stem}.bn1"))
    maps = g(activation, g.normed(maps, f"{stem}.conv_dw", f"{stem}.bn2", stride, apart=True))
    if f"{stem}.se.conv_reduce.weight" in g.tensors.names:
        squeezed = g("Relu", g.biased(g("GlobalAveragePool", maps), f"{stem}.se.conv_reduce"))
        gates = g("HardSigmoid", g.biased(squeezed, f"{stem}.se.conv_expand"), alpha=1 / 6)
        maps = g("Mul", maps, gates)
    return g.normed(maps, f"{stem}.conv_pwl", f"{stem}.bn3")
