"""Getting a backbone ready on the best device that this machine has."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from textwrap import shorten

from handful.core.backbones.backbone import Backbone, Network
from handful.core.backbones.close.backbone import CloseBackbone, prepared_close_graph
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.downloads.weights import NeedsDownload, check, obtain
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.backbones.spec import BackboneSpec, NetworkSpec
from handful.core.common.processor import give_up_gpu, may_have_gpu
from handful.core.common.sheets import RECIPES
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import UNWATCHED, Job

__all__ = ["Backbone", "NeedsDownload", "load_backbone", "load_network"]


def load_backbone(
    spec: BackboneSpec, job: Job = UNWATCHED, *, weights: bytes | None = None, may_download: bool
) -> Backbone:
    """`weights` are those that a project carries, for a network trained from scratch."""
    job.step(f"Loading {spec.title}")
    load = partial(load_network, job=job, weights=weights, may_download=may_download)
    try:
        if isinstance(spec, CloseSpec):
            return _load_close(spec, job, may_download)
        return Backbone(spec, tuple(map(load, spec.networks)))
    except NeedsDownload:
        raise NeedsDownload(spec) from None  # so that the user is asked once, for all of them


def load_network(
    spec: NetworkSpec, job: Job = UNWATCHED, *, weights: bytes | None = None, may_download: bool
) -> Network:
    if weights is not None:
        check(spec.weights, weights)
    if may_have_gpu():
        source = obtain(spec.weights, job, weights, may_download)
        if network := _on_gpu(spec, source, lambda: _on_cpu(spec, UNWATCHED, weights, False)):
            return network
    return _on_cpu(spec, job, weights, may_download)


def _on_gpu(spec: NetworkSpec, weights: Path, stand_in: Callable[[], Network]) -> Network | None:
    try:
        from handful.core.backbones.runtimes.gpu import GpuNetwork, find_gpu

        if (gpu := find_gpu()) is not None:
            return GpuNetwork(spec, weights, gpu, stand_in)
        give_up_gpu("PyTorch does not find it")
    except (Cancelled, HandfulError):
        raise
    except Exception as error:  # a broken install fails with any kind of error
        give_up_gpu(f"PyTorch could not be started ({shorten(str(error), 200)})")
    return None


def _load_close(spec: CloseSpec, job: Job, may_download: bool) -> CloseBackbone:
    networks = [load_network(one, job, may_download=may_download) for one in spec.zooming_networks]
    graph = partial(prepared_close_graph, spec, job, may_download)
    whole = short = CpuNetwork(spec.patch_network, graph())
    if RECIPES[spec.recipe].ends_early:
        short = CpuNetwork(spec.patch_network, graph(patches_only=True))
    return CloseBackbone(spec, tuple(networks), whole, short)


def _on_cpu(spec: NetworkSpec, job: Job, weights: bytes | None, may_download: bool) -> Network:
    return CpuNetwork(spec, prepared_graph(spec, job, weights, may_download))
