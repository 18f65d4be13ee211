"""When the GPU is used, and when not. All but the last two tests have a stand-in for it."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from itertools import chain

import numpy as np
import pytest
import torch
from PIL import Image

from handful.core.backbones import embedding
from handful.core.backbones.catalogue import resolve
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.loading import load_backbone
from handful.core.backbones.runtimes import gpu as runtime
from handful.core.backbones.runtimes import gpu_check
from handful.core.backbones.runtimes.rounding import Rotations
from handful.core.backbones.runtimes.routing import routed
from handful.core.common.child import run_in_child
from handful.core.common.gpu import checks, presence
from handful.core.common.gpu.checks import when_gpu_is_used, why_gpu_is_idle
from handful.core.common.gpu.turns import gpu_reserved
from handful.core.images.sources import source_of
from tests.support.backbones import blotches, save_tiny_dinov2
from tests.support.gpu import Fatal, full, unsupported

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
LARGE = 200


@pytest.fixture
def spec(tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "cache_file", lambda: tmp_path / "embeddings.sqlite")
    return resolve(tiny_backbone)


def loaded(spec):
    return load_backbone(spec, may_download=False)


def next_run():
    checks._this_run.clear()
    presence._failures.clear()


def embedded(backbone, count, **options):
    sources = [source_of(Image.fromarray(one)) for one in blotches(count, 56)]
    batches = embedding.embed_sources(backbone, sources, **options)
    return np.stack([one.embedding for one in chain.from_iterable(batches)])


def test_only_jobs_that_the_gpu_does_sooner_go_to_it(gpu, spec):
    backbone = loaded(spec)
    assert backbone.device == "CPU (int8) and Test GPU" and not why_gpu_is_idle(spec.networks)
    assert "about 103 pictures" in when_gpu_is_used(spec.networks)
    on_cpu = embedded(backbone, 90, cache=False)
    assert not gpu.batches
    on_gpu = embedded(backbone, 110, cache=False)
    assert sum(gpu.batches) == 110
    assert 0 < np.abs(on_gpu[:90] - on_cpu).max() < 0.2
    for count, expected in ((1, 0), (6, 6)):  # once it is started, less is worth it
        gpu.batches.clear()
        found = embedded(backbone, count, cache=False)
        assert sum(gpu.batches) == expected
        assert np.array_equal(found, (on_gpu if expected else on_cpu)[:count])


@pytest.mark.parametrize(
    ("spoil", "seconds", "cause"),
    [
        (lambda out: out * torch.nan, 2, "answers differ"),
        (lambda out: out.roll(1, 0), 2, "answers differ"),
        (lambda out: out + 0.15 * out.std(0), 2, "answers differ"),
        (unsupported, 2, "no kernel image"),
        (lambda out: out, 9, "the CPU is quicker"),
    ],
    ids=["nan", "swapped", "shifted", "unsupported", "slow"],
)
def test_a_gpu_that_fails_its_check_is_left_alone_and_that_is_remembered(
    gpu, spec, caplog, spoil, seconds, cause
):
    gpu.spoil, gpu.batch_seconds = spoil, seconds
    loaded(spec)
    next_run()
    backbone = loaded(spec)
    assert np.array_equal(embedded(backbone, LARGE), backbone.embed(blotches(LARGE, 56)))
    assert (backbone.device, gpu.checks, gpu.batches) == ("CPU (int8)", 1, [])
    assert cause in why_gpu_is_idle(spec.networks)
    assert cause in caplog.text or cause == checks.SLOWER


def test_a_card_that_is_wrong_in_float16_runs_in_float32(gpu, spec):
    gpu.spoil = lambda out: out * (torch.inf if out.dtype == torch.float16 else 1)
    assert np.isfinite(embedded(loaded(spec), LARGE)).all() and sum(gpu.batches) == LARGE


def test_what_may_have_changed_is_checked_again(gpu, spec, monkeypatch, tmp_path):
    def checked_again():
        before = gpu.checks
        next_run()
        loaded(spec)
        return gpu.checks > before

    gpu.spoil = full
    assert checked_again() and "short of memory" in why_gpu_is_idle(spec.networks)
    gpu.spoil = unsupported
    assert checked_again() and not checked_again()
    (file,) = (tmp_path / "gpu").iterdir()
    os.utime(file, (0, time.time() - checks.KEPT_SECONDS - 1))
    assert checked_again()
    file.write_text("{")
    assert checked_again()
    monkeypatch.setattr(presence, "_fitted_gpu", lambda: presence.Gpu("Another GPU", 0))
    assert checked_again()
    monkeypatch.setattr(checks, "torch_build", lambda: ("99.0", 0))
    assert checked_again()


def test_the_check_is_made_in_another_process_which_may_crash(card, spec, monkeypatch):
    def crashing(*_, **options):
        return run_in_child(print, Fatal(), **options)

    if not torch.backends.mps.is_available():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        assert loaded(spec).device == "CPU (int8)"
        assert "finds no GPU" in why_gpu_is_idle(spec.networks)
    monkeypatch.setattr(presence, "_fitted_gpu", lambda: presence.Gpu("Another GPU", 0))
    monkeypatch.setattr(gpu_check, "run_in_child", crashing)
    assert loaded(spec).device == "CPU (int8)" and "crashed" in why_gpu_is_idle(spec.networks)


@pytest.mark.parametrize("fault", [unsupported, full, lambda out: out * torch.nan])
def test_after_a_fallback_the_cpus_embeddings_are_not_kept_as_the_gpus(gpu, spec, caplog, fault):
    backbone = loaded(spec)
    gpu.spoil = fault
    on_cpu = embedded(backbone, LARGE)
    assert np.array_equal(on_cpu, backbone.embed(blotches(LARGE, 56)))
    assert backbone.device == "CPU (int8)" and "Test GPU is not used" in caplog.text
    backbone.networks[0].embed = None
    assert np.array_equal(embedded(backbone, LARGE), on_cpu)  # they are kept as the CPU's
    next_run()
    gpu.spoil, gpu.batches = lambda out: out, []
    embedded(loaded(spec), LARGE)
    assert sum(gpu.batches) == LARGE


def test_out_of_memory_halves_the_batch(gpu, spec):
    backbone = loaded(spec)
    gpu.spoil = lambda out: full() if len(out) > 2 else out
    found = embedded(backbone, LARGE)
    np.testing.assert_allclose(found, backbone.embed(blotches(LARGE, 56)), atol=0.2)
    assert "Test GPU" in backbone.device and gpu.batches.count(2) > LARGE / 3


def test_threads_share_batches_and_never_run_two_networks_at_once(gpu, tiny_worded_backbone):
    backbone = routed(loaded(resolve(tiny_worded_backbone)), 1000, 8)
    pixels, busy, overlaps = blotches(64, 56), threading.Lock(), []
    expected = backbone.embed(pixels)

    def slow(out):
        overlaps.append(busy.locked())
        with busy:
            time.sleep(0.03)
        return out

    gpu.spoil, gpu.batches = slow, []
    with ThreadPoolExecutor(16) as pool:
        found = np.concatenate([*pool.map(backbone.embed, pixels[:, None])])
    assert np.array_equal(found, expected) and not any(overlaps)
    assert sum(gpu.batches) == 128 and len(gpu.batches) < 64


def test_a_close_look_uses_the_gpu_only_with_cores_to_fill_its_batches(
    gpu, tiny_worded_backbone, monkeypatch
):
    backbone = loaded(CloseSpec.of(resolve(tiny_worded_backbone)))
    routed(backbone, 1000, 8).networks[0].embed(blotches(1, 56))  # it is started
    for cores, expected in ((1, 0), (8, 8)):
        monkeypatch.setattr(embedding, "cores", lambda cores=cores: cores)
        gpu.batches.clear()
        embedded(backbone, 8, cache=False)
        assert sum(gpu.batches) == expected


def test_while_training_has_the_gpu_the_cpu_answers(gpu, spec):
    backbone, pixels = loaded(spec), blotches(4, 56)
    under_way = routed(backbone, LARGE, 8)
    with gpu_reserved():
        assert np.array_equal(under_way.embed(pixels), backbone.embed(pixels))
        embedded(backbone, LARGE)
    assert not gpu.batches
    under_way.embed(pixels)
    assert gpu.batches == [4]


def test_weights_are_rounded_once(gpu, spec, monkeypatch):
    loaded(spec)
    monkeypatch.setattr(Rotations, "rounded", None)
    next_run()
    embedded(loaded(spec), LARGE)
    assert sum(gpu.batches) == LARGE and not why_gpu_is_idle(spec.networks)


def test_each_cuda_graph_has_a_stream_of_its_own(monkeypatch):
    streams = []
    monkeypatch.setattr(torch.cuda, "CUDAGraph", object)
    monkeypatch.setattr(torch.cuda, "Stream", lambda **_: object())
    monkeypatch.setattr(
        torch.cuda, "graph", lambda graph, stream=None, **_: nullcontext(streams.append(stream))
    )
    for _ in range(2):
        runtime._recorded(lambda: None)
    assert len(set(streams) - {None}) == 2


@needs_cuda
@pytest.mark.parametrize("half", [False, True])
def test_cuda_matches_the_cpu_whatever_the_batch(spec, half):
    (network,), pixels = spec.networks, blotches(70, 56)
    batches = runtime.Batches(network, network.weights.kept, runtime.find_gpu(), half=half)
    found, expected = batches.embed(pixels), runtime.on_cpu(network, network.weights.kept, pixels)
    assert gpu_check.error_of(found, expected) < gpu_check.MOST_ERROR
    assert np.array_equal(found[45], batches.embed(pixels[45:46])[0])


@needs_cuda
def test_a_full_cuda_gpu_is_survived(tmp_path, monkeypatch):
    monkeypatch.setattr(presence, "_failures", [])
    backbone, pixels = loaded(resolve(str(save_tiny_dinov2(tmp_path, width=512)))), blotches(2, 56)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-6)
    try:
        found = routed(backbone, 10**9, 32).embed(pixels)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert np.array_equal(found, backbone.embed(pixels))
    assert "short of memory" in presence.obstacle()
