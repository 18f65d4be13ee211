"""Backbones for tests."""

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


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A value for `backbone=` that needs no network, is very quick, and tells colours apart."""
    return str(save_tiny_dinov2(tmp_path_factory.mktemp("weights") / "tiny"))


@pytest.fixture(scope="session")
def default_backbone():
    """The real default backbone, loaded. The test skips if it cannot be downloaded."""
    from handful.core.backbones.catalogue import CATALOGUE
    from handful.core.backbones.loading import load_backbone
    from handful.core.errors import HandfulError

    try:
        return load_backbone(CATALOGUE["default"], may_download=True)
    except HandfulError as error:
        if "Could not download" not in str(error):
            raise
        pytest.skip("needs the model hub")


def blotches(count, side, seed=0):
    """uint8 pictures [count, side, side, 3] of smooth random colour."""
    coarse = np.random.default_rng(seed).integers(0, 256, (count, 4, 4, 3), np.uint8)
    return np.stack([Image.fromarray(picture).resize((side, side)) for picture in coarse])
