"""The one-off work that turns weights into an ONNX graph for the CPU.

A network's graph takes one picture, "pixels", and gives "embedding". Its weights are the same on
every processor, and it is what an exported model carries.
"""

from pathlib import Path
from typing import Literal

from handful.core.backbones.downloads.weights import misfit, obtain
from handful.core.backbones.runtimes.graph_cache import cached
from handful.core.backbones.spec import NetworkSpec, WordsSpec
from handful.core.common.child import run_in_child
from handful.core.jobs import Job

RECIPE = 3  # raise this whenever the same weights would give another graph
TRACED_OPSET = 20


# "rounded" is float32 on the 8-bit weights, as on a GPU. The last two give the same numbers.
Arithmetic = Literal["float32", "rounded", "signed", "unsigned"]


def prepared_graph(
    spec: NetworkSpec | WordsSpec,
    job: Job,
    weights: bytes | None = None,
    may_download: bool = False,
    *,
    arithmetic: Arithmetic | None = None,
) -> Path:
    """Transformers get 8-bit products by default. Other networks are always float32.

    The file's name up to its first dot says which numbers the graph gives.
    """
    from handful.core.backbones.runtimes.onnx_runtime import products_overflow

    if not spec.kind.transformer:
        arithmetic = "float32"
    elif arithmetic is None:
        arithmetic = "unsigned" if products_overflow() else "signed"

    def make() -> bytes:
        source = obtain(spec.weights, job, weights, may_download)
        stage = f"Preparing {spec.title} for this computer"
        return run_in_child(_build, spec, source, arithmetic, stage=stage, job=job)

    variant = {"signed": "", "unsigned": ".unsigned"}.get(arithmetic, f"-{arithmetic}")
    return cached(f"{spec.fingerprint}-{RECIPE}{variant}", ".onnx", make)


def _build(spec: NetworkSpec | WordsSpec, weights: Path, arithmetic: Arithmetic, job: Job) -> bytes:
    try:
        if isinstance(spec, NetworkSpec) and not spec.kind.transformer:
            graph = _traced(spec, weights)
        else:
            graph = _written(spec, weights, arithmetic)
        width = _width_of(graph)
    except Exception as error:  # a record and weights that disagree can fail in any way
        raise misfit(spec) from error
    if width != spec.width:
        raise misfit(spec)
    return graph


def _written(spec: NetworkSpec | WordsSpec, weights: Path, arithmetic: Arithmetic) -> bytes:
    from handful.core.backbones.runtimes import block_writers as writers
    from handful.core.backbones.runtimes.graphs import unsigned
    from handful.core.backbones.runtimes.transformer_graph import picture_graph, words_graph

    in_floats = {"float32": writers.FloatWriter, "rounded": writers.RoundedWriter}
    writer, family = in_floats.get(arithmetic, writers.IntegerWriter), spec.kind.code()
    if isinstance(spec, WordsSpec):
        model = words_graph(family.read_words(spec, weights), writer)
    else:
        model = picture_graph(family.read_transformer(spec, weights), spec, writer)
    if arithmetic == "unsigned":
        for constant in model.graph.initializer:
            constant.CopyFrom(unsigned(constant))
    return model.SerializeToString()


def _traced(spec: NetworkSpec, weights: Path) -> bytes:
    import torch

    from handful.core.backbones.runtimes.torch_modules import blank, build_module

    program = torch.onnx.export(
        build_module(spec, weights),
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


def _width_of(graph: bytes) -> int:
    import numpy as np

    from handful.core.backbones.runtimes.onnx_runtime import open_session

    session = open_session(graph, 1)
    (given,) = session.get_inputs()
    zeros = np.zeros(given.shape, np.uint8 if given.name == "pixels" else np.float32)
    return session.run(["embedding"], {given.name: zeros})[0].shape[1]
