"""Graphs that are written without torch, against torch."""

import dataclasses

import numpy as np
import pytest
import torch
from safetensors.torch import save

from handful.core.backbones.catalogue import NETWORKS, resolve, scratch_spec
from handful.core.backbones.downloads.weights import WrongWeights, obtain
from handful.core.backbones.families import resnets
from handful.core.backbones.families.resnet_plans import plan_of
from handful.core.backbones.loading import load_network
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.runtimes.preparing import is_traced, prepared_graph
from handful.core.backbones.runtimes.torch_modules import build_module
from handful.core.jobs import UNWATCHED
from tests.support.backbones import blotches, save_mobilenet, with_lifelike_norms


def assert_equals_torch(spec, weights=None):
    pixels = blotches(3, spec.side)
    found = CpuNetwork(spec, prepared_graph(spec, UNWATCHED, weights)).embed(pixels)
    module = build_module(spec, obtain(spec.weights, UNWATCHED, weights, False))
    expected = module(torch.tensor(pixels)).numpy()
    assert np.abs(expected[0] - expected[1]).max() > 0.01 * expected.max()
    np.testing.assert_allclose(found, expected, atol=1e-4 * expected.max())


def trained(architecture, side, **viewing):
    body = with_lifelike_norms(resnets.build(architecture, 0.25), side)
    weights, colours = save(body.state_dict()), ([0.4, 0.5, 0.6], [0.2, 0.25, 0.3])
    width = plan_of(architecture, 0.25, **viewing).width
    spec = scratch_spec(architecture, {"scale": 0.25, **viewing}, width, side, *colours, weights)
    return spec.networks[0], weights


@pytest.mark.parametrize("architecture", ["resnet12", "resnet18", "resnet20"])
def test_a_resnet_equals_its_module(architecture):
    assert_equals_torch(*trained(architecture, side=42))


@pytest.mark.parametrize(("views", "blocks"), [(2, 1), (8, 2)])
def test_a_resnet_of_several_views_equals_its_module(views, blocks):
    assert_equals_torch(*trained("resnet12", side=20, views=views, blocks=blocks))


def test_mobilenet_equals_timms(tmp_path):
    (spec,) = resolve(str(save_mobilenet(tmp_path))).networks
    assert spec.width == 1280 and not is_traced(spec)
    assert_equals_torch(spec)


def test_only_mobilenet_as_published_is_written_directly():
    fast = NETWORKS["mobilenetv3-l"]
    assert not any(map(is_traced, NETWORKS.values()))
    assert is_traced(dataclasses.replace(fast, architecture="tf_mobilenetv3_large_100.in1k"))
    assert is_traced(dataclasses.replace(fast, arguments={"bn_eps": 0.001}))


@pytest.mark.parametrize("change", [{"width": 17}, {"arguments": {"scale": 4}}])
def test_a_record_that_disagrees_with_its_weights_is_refused(change, monkeypatch):
    monkeypatch.setenv("HANDFUL_DEVICE", "cpu")
    spec, weights = trained("resnet20", side=16)
    with pytest.raises(WrongWeights):
        load_network(dataclasses.replace(spec, **change), weights=weights, may_download=False)
