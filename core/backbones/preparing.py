"""The one-off work that turns weights into an ONNX graph for the CPU.

A graph takes one picture, "pixels", and gives "embedding". It is the same on every
processor, and it is the backbone that an exported model carries.
"""

from pathlib import Path

from handful.core.backbones.child import run_in_child
from handful.core.backbones.spec import BackboneSpec
from handful.core.backbones.weights import misfit, obtain, with_folder
from handful.core.files import written_whole
from handful.core.jobs import Job
from handful.core.places import cache_dir

RECIPE = 2  # raise this whenever the same weights would give another graph
TRACED_OPSET = 20


def graph_path(spec: BackboneSpec, float32: bool = False) -> Path:
    kind = "-float32" if float32 else ""
    return cache_dir() / "graphs" / f"{spec.fingerprint}-{RECIPE}{kind}.onnx"


def prepared_graph(
    spec: BackboneSpec,
    job: Job,
    weights: bytes | None = None,
    may_download: bool = False,
    *,
    float32: bool = False,
) -> Path:
    """DINOv2 gets 8-bit products unless `float32`. Other networks are always float32."""
    int8 = spec.family == "dinov2" and not float32
    path = graph_path(spec, float32 and spec.family == "dinov2")
    if not path.is_file():
        source = obtain(spec, job, weights, may_download)
        stage = f"Preparing {spec.title} for this computer"
        graph = run_in_child(_build, spec, source, int8, stage=stage, job=job)
        with written_whole(with_folder(path)) as scratch:
            scratch.write_bytes(graph)
    return path


def _build(spec: BackboneSpec, weights: Path, int8: bool, job: Job) -> bytes:
    try:
        graph = _written(spec, weights) if int8 else _traced(spec, weights)
        width = _width_of(graph, spec.side)
    except Exception as error:  # a record and weights that disagree can fail in any way
        raise misfit(spec) from error
    if width != spec.width:
        raise misfit(spec)
    return graph


def _written(spec: BackboneSpec, weights: Path) -> bytes:
    from handful.core.backbones.dinov2 import read_transformer
    from handful.core.backbones.dinov2_graph import dinov2_graph

    return dinov2_graph(read_transformer(spec, weights), spec).SerializeToString()


def _traced(spec: BackboneSpec, weights: Path) -> bytes:
    import torch

    from handful.core.backbones.networks import blank, build_network

    program = torch.onnx.export(
        build_network(spec, weights),
        (blank(spec, 1),),
        input_names=["pixels"],
        output_names=["embedding"],
        opset_version=TRACED_OPSET,
    )
    assert program is not None
    model = program.model_proto
    for part in (*model.graph.node, *model.graph.value_info, model.graph):
        del part.metadata_props[:]  # stack traces, with the paths of this machine
    return model.SerializeToString()


def _width_of(graph: bytes, side: int) -> int:
    import numpy as np

    from handful.core.backbones.sessions import open_session

    pixels = np.zeros((1, side, side, 3), np.uint8)
    return open_session(graph, 1).run(["embedding"], {"pixels": pixels})[0].shape[1]
