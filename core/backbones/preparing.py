"""The one-off work that turns weights into a graph for the CPU.

A graph takes one picture, "pixels", and gives "embedding" and "regions".
"""

from pathlib import Path

from handful.core.backbones import weights
from handful.core.backbones.child import run_in_child
from handful.core.backbones.spec import BackboneSpec
from handful.core.files import written_whole
from handful.core.jobs import Job
from handful.core.places import cache_dir

RECIPE = 0  # raise this whenever the same weights would give another graph


def prepared_graph(
    spec: BackboneSpec, arithmetic: str, job: Job, content: bytes | None, may_download: bool
) -> Path:
    path = cache_dir() / "graphs" / f"{spec.fingerprint}-{arithmetic}-{RECIPE}.onnx"
    if not path.is_file():
        source = weights.obtain(spec, job, content, may_download)
        stage = f"Preparing {spec.title} for this computer"
        with written_whole(weights.with_folder(path)) as scratch:
            scratch.write_bytes(
                run_in_child(_build, spec, source, arithmetic, stage=stage, job=job)
            )
    return path


def _build(spec: BackboneSpec, source: Path, arithmetic: str, job: Job) -> bytes:
    if spec.family == "dinov2":
        from handful.core.backbones.dinov2 import read_transformer
        from handful.core.backbones.dinov2_graph import dinov2_graph

        return dinov2_graph(read_transformer(spec, source), spec, False).SerializeToString()

    import torch

    from handful.core.backbones.graphs import OPSET
    from handful.core.backbones.networks import blank, build_network

    program = torch.onnx.export(
        build_network(spec, source),
        (blank(spec, 1),),
        input_names=["pixels"],
        output_names=["embedding", "regions"],
        opset_version=OPSET,
    )
    assert program is not None
    return program.model_proto.SerializeToString()
