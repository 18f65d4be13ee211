"""Getting a backbone ready on the best device that this machine has."""

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.downloads.weights import NeedsDownload, check, obtain
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.backbones.spec import BackboneSpec
from handful.core.backbones.torch_import import import_torch
from handful.core.common.processor import may_have_gpu
from handful.core.jobs import UNWATCHED, Job

__all__ = ["Backbone", "NeedsDownload", "load_backbone"]


def load_backbone(
    spec: BackboneSpec, job: Job = UNWATCHED, *, weights: bytes | None = None, may_download: bool
) -> Backbone:
    """`weights` are those that a project carries, for a network trained from scratch."""
    job.step(f"Loading {spec.title}")
    if weights is not None:
        check(spec, weights)
    if may_have_gpu():
        import_torch()
        from handful.core.backbones.runtimes.gpu import GpuBackbone, find_gpu

        if (gpu := find_gpu()) is not None:
            source = obtain(spec, job, weights, may_download)
            return GpuBackbone(spec, source, gpu, lambda: _on_cpu(spec, UNWATCHED, weights, False))
    return _on_cpu(spec, job, weights, may_download)


def _on_cpu(spec: BackboneSpec, job: Job, weights: bytes | None, may_download: bool) -> Backbone:
    from handful.core.backbones.runtimes.cpu import CpuBackbone

    graph = prepared_graph(spec, job, weights, may_download)
    try:
        return CpuBackbone(spec, graph)
    except Exception:  # ONNX Runtime's errors share no base class. A damaged graph is made again.
        graph.unlink(missing_ok=True)
        return CpuBackbone(spec, prepared_graph(spec, job, weights, may_download))
