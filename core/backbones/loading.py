"""Getting a backbone ready on the best device that this machine has."""

from functools import partial

from handful.core.backbones.backbone import Backbone, Network
from handful.core.backbones.downloads.weights import NeedsDownload, check, obtain
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.backbones.spec import BackboneSpec, NetworkSpec
from handful.core.common.processor import may_have_gpu
from handful.core.jobs import UNWATCHED, Job

__all__ = ["Backbone", "NeedsDownload", "load_backbone", "load_network"]


def load_backbone(
    spec: BackboneSpec, job: Job = UNWATCHED, *, weights: bytes | None = None, may_download: bool
) -> Backbone:
    """`weights` are those that a project carries, for a network trained from scratch."""
    job.step(f"Loading {spec.title}")
    load = partial(load_network, job=job, weights=weights, may_download=may_download)
    try:
        return Backbone(spec, tuple(map(load, spec.networks)))
    except NeedsDownload:
        raise NeedsDownload(spec) from None  # so that the user is asked once, for all of them


def load_network(
    spec: NetworkSpec, job: Job = UNWATCHED, *, weights: bytes | None = None, may_download: bool
) -> Network:
    if weights is not None:
        check(spec.weights, weights)
    if may_have_gpu():
        from handful.core.backbones.runtimes.gpu import GpuNetwork, find_gpu

        if (gpu := find_gpu()) is not None:
            source = obtain(spec.weights, job, weights, may_download)
            return GpuNetwork(spec, source, gpu, lambda: _on_cpu(spec, UNWATCHED, weights, False))
    return _on_cpu(spec, job, weights, may_download)


def _on_cpu(spec: NetworkSpec, job: Job, weights: bytes | None, may_download: bool) -> Network:
    from handful.core.backbones.runtimes.cpu import CpuNetwork

    return CpuNetwork(spec, prepared_graph(spec, job, weights, may_download))
