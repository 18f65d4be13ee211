"""The graphs for a processor whose quickest 8-bit product can overflow."""

import numpy as np
import onnx
import pytest

from handful.core.backbones.catalogue import resolve
from handful.core.backbones.runtimes import onnx_runtime as sessions
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.runtimes.graphs import unsigned
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.common.arrays import unit
from handful.core.jobs import UNWATCHED
from tests.support.backbones import blotches


def on_cpu(spec, arithmetic=None):
    return CpuNetwork(spec, prepared_graph(spec, UNWATCHED, arithmetic=arithmetic))


@pytest.fixture(params=[0, 1], ids=["siglip", "dinov2"])
def spec(request, tiny_worded_backbone, monkeypatch):
    monkeypatch.setattr(sessions, "products_overflow", lambda: True)
    return resolve(tiny_worded_backbone).networks[request.param]


def test_it_gives_nearly_the_same_numbers_and_caches_them_apart(spec):
    narrow, exact, pixels = on_cpu(spec), on_cpu(spec, "unsigned"), blotches(4, 56)
    assert narrow.runtime != exact.runtime
    assert (unit(narrow.embed(pixels)) * unit(exact.embed(pixels))).sum(axis=1).min() > 0.998


def test_unsigned_weights_give_the_very_same_numbers_as_signed_ones(tiny_backbone):
    (spec,), pixels = resolve(tiny_backbone).networks, blotches(3, 56)
    graph = prepared_graph(spec, UNWATCHED, arithmetic="unsigned")
    assert onnx.TensorProto.INT8 not in {it.data_type for it in onnx.load(graph).graph.initializer}
    if not sessions.products_overflow():
        signed = on_cpu(spec, "signed")
        assert np.array_equal(CpuNetwork(spec, graph).embed(pixels), signed.embed(pixels))


def test_an_export_of_it_gives_the_very_same_numbers(spec):
    model, pixels = onnx.load(prepared_graph(spec, UNWATCHED)), blotches(1, 56)
    for constant in model.graph.initializer:
        constant.CopyFrom(unsigned(constant))
    (found,) = sessions.open_session(model.SerializeToString(), 1).run(None, {"pixels": pixels})
    assert np.array_equal(found, on_cpu(spec).embed(pixels))


def test_no_pair_of_terms_with_signed_weights_can_pass_16_bits(spec):
    model = onnx.load(prepared_graph(spec, UNWATCHED))
    signed = {one.name for one in model.graph.initializer if one.data_type == one.INT8}
    stepped = {node.output[0]: node for node in model.graph.node if "Dequantize" in node.op_type}
    products = [
        [stepped[name].input[0] for name in node.input[:2]]
        for node in model.graph.node
        if node.op_type == "Gemm" and node.input[1] in stepped
    ]
    assert {weight for _, weight in products} >= {
        one.name for one in model.graph.initializer if one.name in signed and len(one.dims) == 2
    }
    inputs = sorted({rounded for rounded, weight in products if weight in signed})
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, inputs))
    session = sessions.open_session(model.SerializeToString(), 1)
    noise = np.random.default_rng(0).integers(0, 256, (8, 56, 56, 3), np.uint8)
    seen = [session.run(inputs, {"pixels": one[None]}) for one in (*noise, *blotches(8, 56))]
    assert max(values.max() for each in seen for values in each) == 128  # 2 x 128 x 127 fits


def test_words_keep_the_very_same_numbers(tiny_worded_backbone, monkeypatch):
    words = resolve(tiny_worded_backbone).words
    usual = prepared_graph(words, UNWATCHED)
    monkeypatch.setattr(sessions, "products_overflow", lambda: True)
    exact = prepared_graph(words, UNWATCHED)
    kinds = {one.data_type for one in onnx.load(exact).graph.initializer}
    assert onnx.TensorProto.INT8 not in kinds
    pair = [sessions.open_session(graph, 1) for graph in (usual, exact)]
    tokens = np.random.default_rng(0).standard_normal(pair[0].get_inputs()[0].shape, np.float32)
    assert np.array_equal(*(one.run(None, {"tokens": tokens})[0] for one in pair))
