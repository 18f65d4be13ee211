import numpy as np
import onnx
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from handful.core.backbones.catalogue import resolve
from handful.core.backbones.runtimes import onnx_runtime as sessions
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.common.processor import QuietBlas, may_have_gpu
from handful.core.errors import HandfulError
from handful.core.jobs import UNWATCHED
from tests.support.backbones import blotches


def test_a_processor_without_vnni_gets_a_graph_of_the_same_numbers(tiny_backbone, monkeypatch):
    spec, pixels = resolve(tiny_backbone).networks[0], blotches(3, 56)
    usual = CpuNetwork(spec, prepared_graph(spec, UNWATCHED))
    monkeypatch.setattr(sessions, "products_overflow", lambda: True)
    graph = prepared_graph(spec, UNWATCHED)
    assert onnx.TensorProto.INT8 not in {
        one.data_type for one in onnx.load(graph).graph.initializer
    }
    assert np.array_equal(CpuNetwork(spec, graph).embed(pixels), usual.embed(pixels))


def test_the_device_can_be_chosen(monkeypatch):
    monkeypatch.setenv("HANDFUL_DEVICE", " CPU")
    assert not may_have_gpu()
    monkeypatch.setenv("HANDFUL_DEVICE", "abacus")
    with pytest.raises(HandfulError, match="auto or cpu"):
        may_have_gpu()


def test_numpy_gets_its_threads_back_after_the_last_of_overlapping_runs():
    def threads():
        return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}

    if not threads():
        pytest.skip("NumPy's BLAS has no thread setting here")
    quiet = QuietBlas()
    with threadpool_limits(2, "blas"):
        with quiet:
            with quiet:
                assert threads() == {1}
            assert threads() == {1}
        assert threads() == {2}
