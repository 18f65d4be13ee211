"""The one-off work that turns weights into an ONNX graph for the CPU.

A graph takes one picture, "pixels", and gives "embedding". Its weights are the same on every
processor, and it is the backbone that an exported model carries.
"""

from pathlib import Path
from typing import Literal

from handful.core.backbones.downloads.weights import misfit, obtain, with_folder
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.child import run_in_child
from handful.core.common.files import written_whole
from handful.core.common.places import cache_dir
from handful.core.jobs import Job

RECIPE = 2  # raise this whenever the same weights would give another graph
TRACED_OPSET = 20


# "rounded" is float32 on the 8-bit weights, as on a GPU. The last two give the same numbers.
Arithmetic = Literal["float32", "rounded", "signed", "unsigned"]


def graph_path(spec: BackboneSpec, arithmetic: Arithmetic) -> Path:
    """The name up to its first dot says which numbers the graph gives."""
    suffix = {"signed": "", "unsigned": ".unsigned"}.get(arithmetic, f"-{arithmetic}")
    return cache_dir() / "graphs" / f"{spec.fingerprint}-{RECIPE}{suffix}.onnx"


def prepared_graph(
    spec: BackboneSpec,
    job: Job,
    weights: bytes | None = None,
    may_download: bool = False,
    *,
    arithmetic: Arithmetic | None = None,
) -> Path:
    """DINOv2 gets 8-bit products by default. Other networks are always float32."""
    from handful.core.backbones.runtimes.onnx_runtime import products_overflow

    if spec.family != "dinov2":
        arithmetic = "float32"
    elif arithmetic is None:
        arithmetic = "unsigned" if products_overflow() else "signed"
    path = graph_path(spec, arithmetic)
    if not path.is_file():
        source = obtain(spec, job, weights, may_download)
        stage = f"Preparing {spec.title} for this computer"
        graph = run_in_child(_build, spec, source, arithmetic, stage=stage, job=job)
        with written_whole(with_folder(path)) as scratch:
            scratch.write_bytes(graph)
    return path


def _build(spec: BackboneSpec, weights: Path, arithmetic: Arithmetic, job: Job) -> bytes:
    try:
        make = _traced if arithmetic in ("float32", "rounded") else _written
        graph = make(spec, weights, arithmetic)
        width = _width_of(graph, spec.side)
    except Exception as error:  # a record and weights that disagree can fail in any way
        raise misfit(spec) from error
    if width != spec.width:
        raise misfit(spec)
    return graph


def _written(spec: BackboneSpec, weights: Path, arithmetic: Arithmetic) -> bytes:
    from handful.core.backbones.dinov2 import read_transformer
    from handful.core.backbones.dinov2_graph import dinov2_graph
    from handful.core.backbones.runtimes.graphs import unsigned

    model = dinov2_graph(read_transformer(spec, weights), spec)
    if arithmetic == "unsigned":
        for constant in model.graph.initializer:
            constant.CopyFrom(unsigned(constant))
    return model.SerializeToString()


def _traced(spec: BackboneSpec, weights: Path, arithmetic: Arithmetic) -> bytes:
    import torch

    from handful.core.backbones.networks import blank, build_network

    program = torch.onnx.export(
        build_network(spec, weights, rounded=arithmetic == "rounded"),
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

    from handful.core.backbones.runtimes.onnx_runtime import open_session

    pixels = np.zeros((1, side, side, 3), np.uint8)
    return open_session(graph, 1).run(["embedding"], {"pixels": pixels})[0].shape[1]
