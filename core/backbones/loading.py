"""Getting a backbone ready on the best device that this machine has."""

from handful.core.backbones.backbone import Backbone
from handful.core.backbones.preparing import prepared_graph
from handful.core.backbones.spec import BackboneSpec
from handful.core.backbones.weights import NeedsDownload
from handful.core.jobs import UNWATCHED, Job

__all__ = ["Backbone", "NeedsDownload", "load_backbone"]


def load_backbone(
    spec: BackboneSpec, job: Job = UNWATCHED, *, weights: bytes | None = None, may_download: bool
) -> Backbone:
    from handful.core.backbones.cpu import CpuBackbone

    return CpuBackbone(spec, prepared_graph(spec, "float32", job, weights, may_download), "float32")
