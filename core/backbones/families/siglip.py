"""SigLIP 2 (Tschannen et al.): a half for pictures and a half for words, with one space between.

The weights are as transformers saves them, where each half's names have a stem of their own.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.backbones.families.transformer import (
    Block,
    Encoder,
    Linear,
    Pooling,
    Tensors,
    TextTransformer,
    VisionTransformer,
    head_count,
    patch_layer,
    resized_positions,
)
from handful.core.backbones.spec import NetworkSpec, WordsSpec

PICTURES, WORDS = "vision_model.", "text_model."
TOKEN_TABLE = f"{WORDS}embeddings.token_embedding.weight"
END, PADDING = 1, 0


def describe_halves(config: Mapping[str, Any], weights: Path) -> list[dict[str, Any]]:
    """What the weights and their configuration say for the records of the two halves."""
    tensors = Tensors(weights, PICTURES)
    width, _, _, patch_side = tensors["embeddings.patch_embedding.weight"].shape
    side = patch_side * math.isqrt(tensors.length("embeddings.position_embedding.weight"))
    pictures, words = (
        {
            "part": part,
            "width": width,
            "arguments": {"num_heads": config.get(half, {}).get("num_attention_heads", 12)},
        }
        for part, half in ((PICTURES, "vision_config"), (WORDS, "text_config"))
    )
    scaling = {"side": side, "mean": [0.5] * 3, "std": [0.5] * 3}
    return [pictures | scaling | {"architecture": "siglip"}, words]


def read_transformer(spec: NetworkSpec, weights: Path) -> VisionTransformer:
    tensors = Tensors(weights, PICTURES)
    kernel = tensors["embeddings.patch_embedding.weight"]
    width, _, _, patch_side = kernel.shape
    encoder = _encoder(tensors, "post_layernorm", head_count(spec.arguments, width))
    positions = tensors["embeddings.position_embedding.weight"]
    return VisionTransformer(
        patch_side=patch_side,
        patches=patch_layer(spec, kernel, tensors["embeddings.patch_embedding.bias"]),
        positions=resized_positions(positions, spec.side // patch_side),
        prefix=np.zeros((0, width), np.float32),
        encoder=encoder,
        pooling=_pooling(tensors, encoder),
    )


def read_words(spec: WordsSpec, weights: Path) -> TextTransformer:
    tensors = Tensors(weights, WORDS)
    positions = tensors["embeddings.position_embedding.weight"]
    encoder = _encoder(tensors, "final_layer_norm", head_count(spec.arguments, positions.shape[1]))
    projection = tensors.linear("head").after(encoder.norm_scale, encoder.norm_shift)
    return TextTransformer(positions, encoder, projection)


def framed(tokens: list[int], length: int) -> list[int]:
    """A text's tokens as the network was trained to see them: cut, ended and padded."""
    kept = [*tokens[: length - 1], END]
    return kept + [PADDING] * (length - len(kept))


def _encoder(tensors: Tensors, norm: str, heads: int) -> Encoder:
    depth = sum(name.endswith(".layer_norm1.bias") for name in tensors.names)
    first, *rest = (_block(tensors, f"encoder.layers.{index}", heads) for index in range(depth))
    # In 8 bits this one layer would add more error than all the others together.
    blocks = replace(first, exact_expand=True), *rest
    scale, shift = tensors.norm(norm)
    return Encoder(
        blocks, scale, shift, heads, gelu="tanh", uneven_attention=True, faint_blocks=depth // 6
    )


def _block(tensors: Tensors, stem: str, heads: int) -> Block:
    norm = tensors.norm(f"{stem}.layer_norm1")
    queries, keys, values = (
        tensors.linear(f"{stem}.self_attn.{letter}_proj").after(*norm) for letter in "qkv"
    )
    return Block(
        queries=queries.scaled((heads / len(queries.weight)) ** 0.5),
        keys=keys,
        values=values,
        mix=tensors.linear(f"{stem}.self_attn.out_proj"),
        expand=tensors.linear(f"{stem}.mlp.fc1").after(*tensors.norm(f"{stem}.layer_norm2")),
        contract=tensors.linear(f"{stem}.mlp.fc2"),
    )


def _pooling(tensors: Tensors, encoder: Encoder) -> Pooling:
    width, heads, norm = encoder.width, encoder.heads, (encoder.norm_scale, encoder.norm_shift)
    queries, keys, values = Linear(
        tensors["head.attention.in_proj_weight"].T, tensors["head.attention.in_proj_bias"]
    ).thirds()
    query = (tensors["head.probe"].ravel() @ queries.weight + queries.bias) * (heads / width) ** 0.5
    # The keys' bias adds the same to every token's score, which the softmax takes away.
    scores = (keys.after(*norm).weight * query).reshape(width, heads, -1).sum(axis=2)
    return Pooling(
        scores=scores,
        values=values.after(*norm),
        mix=tensors.linear("head.attention.out_proj"),
        expand=tensors.linear("head.mlp.fc1").after(*tensors.norm("head.layernorm")),
        contract=tensors.linear("head.mlp.fc2"),
    )
