"""SigLIP's folded weights against the network as torch's own layers compute it."""

import numpy as np
import pytest
import sentencepiece
import torch
from safetensors.torch import load_file
from torch.nn import functional

from handful.core.backbones.catalogue import resolve
from handful.core.backbones.runtimes.torch_modules import build_module
from handful.core.backbones.words import load_words
from handful.core.common.arrays import unit
from tests.support.backbones import blotches


class Reference:
    def __init__(self, spec):
        self.tensors = load_file(spec.weights.kept)
        self.stem = spec.part

    def __getitem__(self, name):
        return self.tensors[self.stem + name]

    def pair(self, name):
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def norm(self, x, name):
        return functional.layer_norm(x, [32], *self.pair(name), eps=1e-6)

    def attend(self, queries, x, name, weight, bias):
        layer = torch.nn.MultiheadAttention(32, 2, batch_first=True)
        values = weight, bias, *self.pair(f"{name}.out_proj")
        layer.load_state_dict(dict(zip(layer.state_dict(), values, strict=True)))
        return layer(queries, x, x)[0].detach()

    def feed(self, x, stem, norm):
        hidden = functional.linear(self.norm(x, f"{stem}.{norm}"), *self.pair(f"{stem}.mlp.fc1"))
        hidden = functional.gelu(hidden, approximate="tanh")
        return x + functional.linear(hidden, *self.pair(f"{stem}.mlp.fc2"))

    def encode(self, x, norm):
        x = x + self["embeddings.position_embedding.weight"]
        for stem in ("encoder.layers.0", "encoder.layers.1"):
            thirds = [self.pair(f"{stem}.self_attn.{letter}_proj") for letter in "qkv"]
            fused, normed = (
                map(torch.cat, zip(*thirds, strict=True)),
                self.norm(x, f"{stem}.layer_norm1"),
            )
            x = x + self.attend(normed, normed, f"{stem}.self_attn", *fused)
            x = self.feed(x, stem, "layer_norm2")
        return self.norm(x, norm)


@pytest.fixture(scope="module")
def spec(tiny_worded_backbone):
    return resolve(tiny_worded_backbone)


def test_the_half_for_pictures(spec):
    network, pixels = spec.networks[0], torch.tensor(blotches(3, 56))
    net, images = Reference(network), pixels.permute(0, 3, 1, 2) / 127.5 - 1
    patches = functional.conv2d(images, *net.pair("embeddings.patch_embedding"), stride=14)
    tokens = net.encode(patches.flatten(2).mT, "post_layernorm")
    fused = net["head.attention.in_proj_weight"], net["head.attention.in_proj_bias"]
    seen = net.attend(net["head.probe"].expand(3, 1, 32), tokens, "head.attention", *fused)
    expected = net.feed(seen, "head", "layernorm")[:, 0]
    np.testing.assert_allclose(
        build_module(network, network.weights.kept)(pixels), expected, atol=1e-4
    )


def test_the_half_for_words(spec):
    net = Reference(spec.words)
    tokens = sentencepiece.SentencePieceProcessor(str(spec.words.tokenizer.kept)).encode(
        "a red thing"
    )
    rows = net["embeddings.token_embedding.weight"][[*tokens, 1, *[0] * 16][:16]]
    last = net.encode(rows[None], "final_layer_norm")[:, -1]
    expected = functional.linear(last, *net.pair("head")).numpy()
    found = load_words(spec, may_download=False).embed(["A red thing"])
    assert np.linalg.norm(unit(found) - unit(expected)) < 0.03
