"""Getting a backbone ready on the CPU, and finding out whether a GPU can help."""

import logging
from functools import partial

from handful.core.backbones.backbone import Backbone, Network
from handful.core.backbones.close.backbone import CloseBackbone, prepared_close_graph
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.downloads.weights import NeedsDownload, check, obtain
from handful.core.backbones.objects.backbone import ObjectsBackbone, prepared_tile_graph
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.runtimes.cpu import CpuNetwork
from handful.core.backbones.runtimes.gpu_check import check_gpu
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.backbones.runtimes.routing import GpuTwin
from handful.core.backbones.spec import BackboneSpec, NetworkSpec
from handful.core.common.gpu.checks import SLOWER, remembered, why_gpu_is_idle
from handful.core.common.gpu.presence import may_have_gpu, wanted_gpu
from handful.core.common.sheets import RECIPES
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
        if isinstance(spec, ObjectsSpec):
            tiles = CpuNetwork(spec.patch_network, prepared_tile_graph(spec, job, may_download))
            graphs = (
                (it, prepared_graph(it, job, None, may_download)) for it in spec.crop_networks
            )
            return ObjectsBackbone(spec, tuple(CpuNetwork(*it) for it in graphs), tiles)
        return Backbone(spec, tuple(map(load, spec.networks)))
    except NeedsDownload:
        raise NeedsDownload(spec) from None  # so that the user is asked once, for all of them


def load_network(
    spec: NetworkSpec, job: Job = UNWATCHED, *, weights: bytes | None = None, may_download: bool
) -> Network:
    if weights is not None:
        check(spec.weights, weights)
    network = CpuNetwork(spec, prepared_graph(spec, job, weights, may_download))
    if (gpu := wanted_gpu()) and may_have_gpu():
        file = partial(obtain, spec.weights, content=weights)
        found = remembered(spec) or check_gpu(network, file(job, may_download=may_download), job)
        if not found.fault:
            later = partial(file, UNWATCHED, may_download=False)
            network.twin = GpuTwin(spec, later, found, gpu.name)
        elif found.fault != SLOWER:
            logging.getLogger(__name__).warning("%s", why_gpu_is_idle([spec]))
    return network


def _load_close(spec: CloseSpec, job: Job, may_download: bool) -> CloseBackbone:
    networks = [load_network(one, job, may_download=may_download) for one in spec.zooming_networks]
    graph = partial(prepared_close_graph, spec, job, may_download)
    whole = short = CpuNetwork(spec.patch_network, graph())
    if RECIPES[spec.recipe].ends_early:
        short = CpuNetwork(spec.patch_network, graph(patches_only=True))
    return CloseBackbone(spec, tuple(networks), whole, short)
