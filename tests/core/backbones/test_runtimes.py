"""The CPU's graphs and the GPU's path against plain torch."""

import dataclasses
import json

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save, save_file

from handful.core.backbones.catalogue import resolve, scratch_spec
from handful.core.backbones.downloads.weights import obtain
from handful.core.backbones.embedding import pixels_of
from handful.core.backbones.families import resnets
from handful.core.backbones.loading import load_backbone
from handful.core.backbones.runtimes import gpu
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.backbones.runtimes.rounding import spreading_rotation
from handful.core.backbones.runtimes.torch_modules import build_module
from handful.core.backbones.spec import Tap
from handful.core.common.arrays import unit
from handful.core.jobs import UNWATCHED
from tests.support.backbones import blotches, save_tiny_dinov2


def on_cpu(spec, arithmetic=None):
    return CpuNetwork(spec, prepared_graph(spec, UNWATCHED, arithmetic=arithmetic))


def weights_of(spec):
    return obtain(spec.weights, UNWATCHED, None, False)


def assert_matches_torch(network, pixels, cosine):
    module = build_module(network.spec, weights_of(network.spec))
    found, plain = network.embed(pixels), module(torch.tensor(pixels)).numpy()
    assert found.shape == plain.shape and found.dtype == np.float32
    assert (unit(found) * unit(plain)).sum(axis=1).min() > cosine


@pytest.mark.parametrize("size", [16, 64, 384, 768])
def test_rotations_are_orthogonal_and_spread_a_spike(size):
    rotation = spreading_rotation(size)
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(size), atol=1e-5)
    assert np.abs(rotation).max() < 1.5 / np.sqrt(size)


@pytest.mark.parametrize(
    ("registers", "change"),
    [
        (0, {}),
        (4, {"taps": (Tap("class", 1, 5), Tap("patches", 2)), "width": 128}),
        (0, {"side": 42}),
    ],
)
def test_the_int8_graph_matches_torch(tmp_path, registers, change):
    (spec,) = resolve(str(save_tiny_dinov2(tmp_path, registers=registers))).networks
    spec = dataclasses.replace(spec, **change)
    assert_matches_torch(on_cpu(spec), blotches(4, spec.side), 0.999)


# SigLIP's graphs keep a few layers in 16 bits.
@pytest.mark.parametrize(("index", "slack"), [(0, 8e-3), (1, 1e-4)], ids=["siglip", "dinov2"])
def test_a_gpus_module_and_every_graph_agree(tiny_worded_backbone, index, slack):
    spec, pixels = resolve(tiny_worded_backbone).networks[index], blotches(4, 56)
    assert_matches_torch(on_cpu(spec), pixels, 0.999)
    # Rounding shifts the outputs by 0.05. It also leaves tokens a mean, which only torch takes off.
    for arithmetic, atol in (("float32", slack), ("rounded", max(slack, 4e-3))):
        module = build_module(spec, weights_of(spec), rounded=arithmetic == "rounded")
        expected = module(torch.tensor(pixels)).numpy()
        np.testing.assert_allclose(on_cpu(spec, arithmetic).embed(pixels), expected, atol=atol)
    halved = module.half()(torch.tensor(pixels)).float().numpy()
    np.testing.assert_allclose(halved, expected, atol=0.03)


@pytest.mark.parametrize("registers", [0, 4])
def test_dinov2_is_read_as_timm_reads_it(tmp_path, registers):
    (spec,) = resolve(str(save_tiny_dinov2(tmp_path, registers=registers))).networks
    spec = dataclasses.replace(spec, side=42, taps=(Tap("class", 2),), width=64)
    as_timm = dataclasses.replace(
        spec, family="timm", taps=(), arguments={**spec.arguments, "img_size": 42}
    )
    pixels = torch.tensor(blotches(3, 42))
    ours, theirs = (build_module(one, weights_of(spec))(pixels) for one in (spec, as_timm))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_real_networks_match_torch_on_photos(request, real_data):
    files = sorted((real_data("steel") / "test").glob("*/*"))[::90]
    pixels = np.stack([pixels_of(Image.open(file).convert("RGB"), 224) for file in files])
    for network in request.getfixturevalue("default_backbone").networks:
        assert_matches_torch(network, pixels, 0.99)


def test_a_gpu_shares_the_shift_that_rounding_gives_the_cpu(quick_backbone):
    (spec,), pixels = quick_backbone.spec.networks, blotches(24, 224)
    weights, int8 = weights_of(spec), on_cpu(spec).embed(pixels)
    exact = build_module(spec, weights)(torch.tensor(pixels)).numpy()
    like_a_gpu = gpu.Batches(spec, weights, torch.device("cpu"), half=False).embed(pixels)

    def shift(other):
        """In the early class token, whose faint signal the transform magnifies most."""
        return np.linalg.norm((int8 - other).mean(axis=0)[:384])

    assert shift(like_a_gpu) < shift(exact) / 3


def test_an_answer_depends_on_neither_its_batch_nor_the_threads(quick_backbone):
    pixels = blotches(3, 224)
    together = quick_backbone.embed(pixels, alone=False)
    assert np.array_equal(quick_backbone.embed(pixels[1:2])[0], together[1])
    graph = prepared_graph(quick_backbone.spec.networks[0], UNWATCHED)
    one, many = (open_session(graph, n).run(None, {"pixels": pixels[:1]})[0] for n in (1, 3))
    assert np.array_equal(one, many)


def test_a_network_from_scratch_runs_from_the_weights_in_its_project():
    body = resnets.build("resnet20", scale=0.5)
    weights = save(body.state_dict())
    spec = scratch_spec("resnet20", {"scale": 0.5}, body.width, 32, [0.5] * 3, [0.2] * 3, weights)
    backbone = load_backbone(spec, weights=weights, may_download=False)
    assert_matches_torch(backbone.networks[0], blotches(3, 32), 0.9999)


def test_any_timm_model_runs_from_a_folder(tmp_path):
    import timm

    model = timm.create_model("test_resnet")
    save_file(model.state_dict(), tmp_path / "model.safetensors")
    config = {"architecture": "test_resnet", "pretrained_cfg": model.pretrained_cfg}
    (tmp_path / "config.json").write_text(json.dumps(config))
    spec = resolve(str(tmp_path))
    assert spec.width == model.num_features
    assert_matches_torch(
        load_backbone(spec, may_download=False).networks[0], blotches(2, spec.side), 0.9999
    )


def test_a_zeroed_block_in_a_cached_graph_changes_no_answer(tiny_backbone):
    (spec,), pixels = resolve(tiny_backbone).networks, blotches(2, 56)
    before, graph = on_cpu(spec).embed(pixels), prepared_graph(spec, UNWATCHED)
    with graph.open("r+b") as stream:
        stream.seek(graph.stat().st_size // 4)
        stream.write(bytes(4096))
    assert np.array_equal(on_cpu(spec).embed(pixels), before)
