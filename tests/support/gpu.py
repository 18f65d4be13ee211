"""A stand-in for a GPU: torch on the CPU, with a clock and faults that a test chooses."""

import os
from types import SimpleNamespace

import pytest

from handful.core.common.gpu import checks, presence


@pytest.fixture
def card(monkeypatch, tmp_path):
    """The driver reports a card that any PyTorch suits, and nothing is remembered of it."""
    monkeypatch.delenv("HANDFUL_DEVICE", raising=False)
    monkeypatch.setattr(presence, "_fitted_gpu", lambda: presence.Gpu("Test GPU", 0))
    monkeypatch.setattr(presence, "_failures", [])
    monkeypatch.setattr(checks, "_this_run", {})
    monkeypatch.setattr(checks, "cache_dir", lambda: tmp_path)


@pytest.fixture
def gpu(card, monkeypatch):
    """`spoil` gets each batch's embeddings. About 100 pictures pay for a start."""
    import torch

    from handful.core.backbones.runtimes import gpu as runtime
    from handful.core.backbones.runtimes import gpu_check, routing

    state = SimpleNamespace(spoil=lambda out: out, batches=[], checks=0, batch_seconds=2.0)
    make_step = runtime.Batches._make_step

    def spoilt(batches):
        step = make_step(batches)

        def spoilt_step(pictures):
            state.batches.append(len(pictures))
            return state.spoil(step(pictures))

        return spoilt_step

    def here(function, *arguments, stage, job):
        state.checks += 1
        check, lasting = function(*arguments, job)
        state.batches.clear()
        return check._replace(start_seconds=75), lasting

    monkeypatch.setattr(runtime, "find_gpu", lambda: torch.device("cpu"))
    monkeypatch.setattr(runtime.Batches, "_make_step", spoilt)
    monkeypatch.setattr(gpu_check, "run_in_child", here)
    monkeypatch.setattr(gpu_check, "_seconds_on_cpu", lambda *_: 1.0)
    monkeypatch.setattr(gpu_check, "_least_seconds", lambda _: state.batch_seconds)
    routing._gpu_thread.submit(int).result()  # it lasts, and must not be taken for a leak
    return state


class Fatal:
    """Ends the process that unpickles it, as a lack of memory would."""

    def __reduce__(self):
        return os._exit, (1,)


def unsupported(*_):
    raise RuntimeError("CUDA error: no kernel image is available for execution on the device\n...")


def full(*_):
    raise RuntimeError("CUDA out of memory.")
