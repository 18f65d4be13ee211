"""Comparing a network on the GPU with the CPU's, in a process that may crash or be cancelled."""

import time
import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from handful.core.backbones.runtimes.cpu import MOST_STREAMS, CpuNetwork
from handful.core.backbones.spec import NetworkSpec
from handful.core.common.arrays import Floats, Pixels
from handful.core.common.child import run_in_child
from handful.core.common.gpu.checks import SLOWER, Check, remember
from handful.core.common.gpu.presence import REPAIR, cause_of, is_passing
from handful.core.common.gpu.turns import is_reserved
from handful.core.common.processor import cores
from handful.core.errors import HandfulError
from handful.core.jobs import Job

PICTURES = 8
MOST_ERROR = 0.1  # between what float16 costs and what 8 bits do


def check_gpu(cpu: CpuNetwork, weights: Path, job: Job) -> Check:
    stage = f"Checking {cpu.spec.title} on the GPU"
    try:
        check, lasting = run_in_child(_checked, cpu.spec, cpu.graph, weights, stage=stage, job=job)
    except HandfulError:
        check, lasting = Check(f"PyTorch crashed on it. {REPAIR}"), True
    remember(cpu.spec, check, lasting=lasting and not is_reserved())  # training spoils the timing
    return check


def fixed_pictures(side: int) -> Pixels:
    """Blotches, from coarse to fine."""
    random = np.random.default_rng(0)
    grids = (random.integers(0, 256, (n, n, 3), np.uint8) for n in range(3, 3 + 4 * PICTURES, 4))
    return np.stack([np.asarray(Image.fromarray(one).resize((side, side))) for one in grids])


def error_of(found: Floats, expected: Floats) -> float:
    """The worst picture's, over the pictures' spread. A cosine would mostly see what all share."""
    spread = np.linalg.norm(expected - expected.mean(axis=0), axis=1).mean()
    return float(np.linalg.norm(found - expected, axis=1).max() / spread)


def _checked(spec: NetworkSpec, graph: Path, weights: Path, job: Job) -> tuple[Check, bool]:
    """And whether that will last."""
    pixels = fixed_pictures(spec.side)
    cpu_seconds = _seconds_on_cpu(CpuNetwork(spec, graph), pixels)
    try:
        began = time.perf_counter()
        from handful.core.backbones.runtimes.gpu import Batches, find_gpu, on_cpu

        gpu = find_gpu()
        importing = time.perf_counter() - began
        expected = on_cpu(spec, weights, pixels)  # which also rounds the weights, untimed
    except Exception as error:  # a broken install fails with any kind of error
        return Check(cause_of(error)), not is_passing(error)
    checks, lasting = [], True
    # Some cards are far slower in float16, or wrong. Other kinds of network may overflow it.
    for half in (False, True) if spec.kind.transformer else (False,):
        try:
            began = time.perf_counter()
            batches = Batches(spec, weights, gpu, half=half)
            found = batches.embed(pixels)
            start = importing + time.perf_counter() - began
            seconds = _least_seconds(partial(batches.embed, pixels[:1]))
            fault = _fault(found, expected, seconds / batches.size >= cpu_seconds)
            checks.append(Check(fault, half, batches.size, start, seconds, cpu_seconds))
            del batches
        except Exception as error:
            checks.append(Check(cause_of(error)))
            lasting &= not is_passing(error)
    best = min(checks, key=lambda one: (bool(one.fault), one.batch_seconds / one.batch))
    return best, lasting or not best.fault


def _fault(found: Floats, expected: Floats, slower: bool) -> str:
    if not error_of(found, expected) <= MOST_ERROR:  # so is a NaN
        return f"its answers differ from the CPU's. {REPAIR}"
    return SLOWER if slower else ""


def _seconds_on_cpu(network: CpuNetwork, pixels: Pixels) -> float:
    streams, embed = min(cores(), MOST_STREAMS), partial(network.embed, alone=False)
    with ThreadPoolExecutor(streams) as pool:
        return _least_seconds(lambda: [*pool.map(embed, [pixels[:2]] * streams)]) / (2 * streams)


def _least_seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))
