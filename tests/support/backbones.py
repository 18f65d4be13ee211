"""Backbones for tests."""

import io
import json

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file


def save_tiny_dinov2(folder, *, width=64, depth=2, registers=0, seed=0):
    """Write a DINOv2 of random weights for 56 px pictures, as timm would save it."""
    random = np.random.default_rng(seed)

    def noise(scale, *shape):
        return random.normal(0, scale, shape).astype(np.float32)

    tensors = {
        "cls_token": noise(0.1, 1, 1, width),
        "pos_embed": noise(0.1, 1, 16 + (not registers), width),
        "patch_embed.proj.weight": noise(0.04, width, 3, 14, 14) + noise(0.004, width, 3, 1, 1),
        "patch_embed.proj.bias": noise(0.3, width),
    }
    if registers:
        tensors["reg_token"] = noise(0.1, 1, registers, width)
    norms = ["norm"]
    for block in (f"blocks.{index}" for index in range(depth)):
        norms += [f"{block}.norm1", f"{block}.norm2"]
        for scale in ("ls1", "ls2"):
            tensors[f"{block}.{scale}.gamma"] = 1 + noise(0.1, width)
        layers = {"attn.qkv": (3, 1), "attn.proj": (1, 1), "mlp.fc1": (4, 1), "mlp.fc2": (1, 4)}
        for layer, (outputs, inputs) in layers.items():
            shape = outputs * width, inputs * width
            tensors[f"{block}.{layer}.weight"] = noise(shape[1] ** -0.5, *shape)
            tensors[f"{block}.{layer}.bias"] = noise(0.1, shape[0])
    for norm in norms:
        tensors[f"{norm}.weight"] = 1 + noise(0.1, width)
        tensors[f"{norm}.bias"] = noise(0.1, width)
    config = {
        "architecture": f"vit_small_patch14{'_reg4' if registers else ''}_dinov2",
        "model_args": {"embed_dim": width, "depth": depth, "num_heads": 2},
        "pretrained_cfg": {"input_size": [3, 56, 56], "mean": [0.5] * 3, "std": [0.25] * 3},
    }
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def save_tiny_siglip(folder, *, width=32, depth=2, seed=0):
    """Write both halves of a SigLIP of random weights for 56 px, as transformers would."""
    import sentencepiece

    random, tensors = np.random.default_rng(seed), {}

    def noise(scale, *shape):
        return random.normal(0, scale, shape).astype(np.float32)

    def linear(name, outputs=1, inputs=1, joint="."):
        tensors[f"{name}{joint}weight"] = noise(
            (inputs * width) ** -0.5, outputs * width, inputs * width
        )
        tensors[f"{name}{joint}bias"] = noise(0.1, outputs * width)

    def norm(name):
        tensors[f"{name}.weight"], tensors[f"{name}.bias"] = 1 + noise(0.1, 2, width) - [[0], [1]]

    def feed(stem):
        linear(f"{stem}.mlp.fc1", outputs=4)
        linear(f"{stem}.mlp.fc2", inputs=4)

    for half in ("vision_model", "text_model"):
        tensors[f"{half}.embeddings.position_embedding.weight"] = noise(0.1, 16, width)
        for block in (f"{half}.encoder.layers.{index}" for index in range(depth)):
            for name in ("q", "k", "v", "out"):
                linear(f"{block}.self_attn.{name}_proj")
            norm(f"{block}.layer_norm1")
            norm(f"{block}.layer_norm2")
            feed(block)
    patches = "vision_model.embeddings.patch_embedding"
    tensors[f"{patches}.weight"] = noise(0.04, width, 3, 14, 14) + noise(0.008, width, 3, 1, 1)
    tensors[f"{patches}.bias"] = noise(0.3, width)
    tensors["vision_model.head.probe"] = noise(1, 1, 1, width)
    linear("vision_model.head.attention.in_proj", outputs=3, joint="_")
    linear("vision_model.head.attention.out_proj")
    feed("vision_model.head")
    linear("text_model.head")
    for name in ("vision_model.post_", "vision_model.head.", "text_model.final_"):
        norm(f"{name}layer_norm" if name.startswith("text") else f"{name}layernorm")
    tensors["text_model.embeddings.token_embedding.weight"] = noise(1, 400, width)

    tokenizer = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a photo of a the red green blue yellow thing ."] * 9),
        model_writer=tokenizer,
        model_type="bpe",
        byte_fallback=True,
        vocab_size=330,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    halves = {half: {"num_attention_heads": 2} for half in ("vision_config", "text_config")}
    folder.mkdir(parents=True, exist_ok=True)
    save_file({k: v.astype(np.float32) for k, v in tensors.items()}, folder / "model.safetensors")
    (folder / "tokenizer.model").write_bytes(tokenizer.getvalue())
    (folder / "config.json").write_text(json.dumps({"model_type": "siglip", **halves}))
    return folder


def with_lifelike_norms(module, side):
    """Gives batch norms random weights, and the statistics that keep a random network lively."""
    import torch

    torch.manual_seed(0)
    for norm in module.modules():
        if isinstance(norm, torch.nn.BatchNorm2d):
            norm.momentum = None
            norm.weight.data.uniform_(0.5, 1)
            norm.bias.data.uniform_(-0.5, 0.5)
    with torch.no_grad():
        module.train()(torch.tensor(blotches(16, side)).permute(0, 3, 1, 2) / 64 - 2)
    return module


def save_mobilenet(folder):
    """Write a MobileNetV3-L of random weights for 64 px, as timm would save it."""
    import timm

    name = "mobilenetv3_large_100"
    tensors = with_lifelike_norms(timm.create_model(name), 64).state_dict()
    looks = {"input_size": [3, 64, 64], "mean": [0.48, 0.5, 0.52], "std": [0.26, 0.25, 0.24]}
    folder.mkdir(parents=True, exist_ok=True)
    save_file({k: v.numpy() for k, v in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"architecture": name, "pretrained_cfg": looks}))
    return folder


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A value for `backbone=` that needs no network, is very quick, and tells colours apart."""
    return str(save_tiny_dinov2(tmp_path_factory.mktemp("weights") / "tiny"))


@pytest.fixture(scope="session")
def tiny_worded_backbone(tmp_path_factory, tiny_backbone):
    """The same, of two networks and a half for words. What the words mean is random."""
    return f"{save_tiny_siglip(tmp_path_factory.mktemp('weights') / 'worded')}+{tiny_backbone}"


def loaded_from_the_hub(name):
    """A real backbone, with its words at hand. The test skips if they cannot be downloaded."""
    from handful.core.backbones.catalogue import CATALOGUE
    from handful.core.backbones.loading import load_backbone
    from handful.core.backbones.words import load_words
    from handful.core.errors import HandfulError

    try:
        if CATALOGUE[name].words is not None:
            load_words(CATALOGUE[name], may_download=True)
        return load_backbone(CATALOGUE[name], may_download=True)
    except HandfulError as error:
        if "Could not download" not in str(error):
            raise
        pytest.skip("needs the model hub")


@pytest.fixture(scope="session")
def quick_backbone():
    return loaded_from_the_hub("quick")


@pytest.fixture(scope="session")
def default_backbone():
    """Slow to prepare and to run: most tests are served by `quick_backbone` or a tiny one."""
    return loaded_from_the_hub("default")


def blotches(count, side, seed=0):
    """uint8 pictures [count, side, side, 3] of smooth random colour."""
    coarse = np.random.default_rng(seed).integers(0, 256, (count, 4, 4, 3), np.uint8)
    return np.stack([Image.fromarray(picture).resize((side, side)) for picture in coarse])
