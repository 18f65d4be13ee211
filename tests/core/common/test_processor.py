from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from handful.core.common.gpu.presence import may_have_gpu
from handful.core.common.processor import QuietBlas
from handful.core.errors import HandfulError


def test_the_device_can_be_chosen(monkeypatch):
    monkeypatch.setenv("HANDFUL_DEVICE", " CPU")
    assert not may_have_gpu()
    monkeypatch.setenv("HANDFUL_DEVICE", "abacus")
    with pytest.raises(HandfulError, match="auto or cpu"):
        may_have_gpu()


def threads():
    return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}


@pytest.fixture
def quiet():
    """With NumPy on two threads."""
    import_module("numpy")
    if not threads():
        pytest.skip("NumPy's BLAS has no thread setting here")
    with threadpool_limits(2, "blas"):
        yield QuietBlas()


def test_numpy_gets_its_threads_back_after_the_last_of_overlapping_runs(quiet):
    with quiet:
        with quiet:
            assert threads() == {1}
        assert threads() == {1}
    assert threads() == {2}


def test_any_thread_may_quieten_numpy_and_any_other_may_end_that(quiet):
    with quiet:
        assert threads() == {1}
    with ThreadPoolExecutor(1) as other:
        other.submit(quiet.__enter__).result()
        assert threads() == {1}
        quiet.__exit__()
        assert threads() == {2}
