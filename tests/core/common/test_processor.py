from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from handful.core.common import processor
from handful.core.common.processor import QuietBlas, may_have_gpu
from handful.core.errors import HandfulError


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


def test_any_thread_may_quieten_numpy_and_any_other_may_end_that():
    def threads():
        return np.unique([one["num_threads"] for one in blas.info()]).tolist()

    quiet, blas = processor.QuietBlas(), ThreadpoolController().select(internal_api="openblas")
    if not len(blas):
        pytest.skip("this NumPy has no OpenBLAS")
    with blas.limit(limits=2), ThreadPoolExecutor(1) as other:
        with quiet:
            assert threads() == [1]
        other.submit(quiet.__enter__).result()
        assert threads() == [1]
        quiet.__exit__()
        assert threads() == [2]
