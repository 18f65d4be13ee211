"""The one-off work that turns weights into an ONNX graph for the CPU.

A network's graph takes one picture, "pixels", and gives "embedding". Its weights are the same on
every processor, and it is what an exported model carries.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from handful.core.backbones.downloads.weights import misfit, obtain
from handful.core.backbones.runtimes.graph_cache import cached
from handful.core.backbones.spec import BackboneSpec, NetworkSpec, WordsSpec
from handful.core.common.child import run_in_child
from handful.core.common.torch_presence import require_torch
from handful.core.jobs import Job

if TYPE_CHECKING:
    from onnx import ModelProto

    from handful.core.backbones.runtimes.block_writers import FloatWriter

RECIPE = 4  # raise this whenever the same weights would give other numbers
FLOAT_OPSET = 20
ANY_LENGTH = 28  # for trying a graph whose pictures may be of any size


# "rounded" is float32 on the 8-bit weights, as on a GPU. "signed" and "unsigned" give the same
# numbers, but the first needs VNNI on x86 and the second is slow. "narrow" has inputs of 7 bits.
Arithmetic = Literal["float32", "rounded", "signed", "unsigned", "narrow"]
Spec = TypeVar("Spec", bound=BackboneSpec | NetworkSpec | WordsSpec)


def prepared_graph(
    spec: NetworkSpec | WordsSpec,
    job: Job,
    weights: bytes | None = None,
    may_download: bool = False,
    *,
    arithmetic: Arithmetic | None = None,
) -> Path:
    """Transformers get 8-bit products by default. Other networks are always float32."""
    arithmetic = arithmetic if spec.kind.transformer else "float32"
    if isinstance(spec, NetworkSpec):
        require_tracer(spec)
        arithmetic = arithmetic or quickest("narrow")
    return prepared(spec, spec, _build, job, weights, may_download, arithmetic)


def is_traced(spec: NetworkSpec) -> bool:
    return not spec.kind.writes(spec.architecture, altered=bool(spec.arguments))


def require_tracer(spec: NetworkSpec) -> None:
    if is_traced(spec):
        require_torch(f"The timm model {spec.title}")


def prepared(
    spec: Spec,
    network: NetworkSpec | WordsSpec,
    build: Callable[[Spec, Path, Arithmetic], bytes],
    job: Job,
    weights: bytes | None,
    may_download: bool,
    arithmetic: Arithmetic | None = None,
) -> Path:
    """The graph that `build` makes for `spec` of a network's weights, in another process, once.

    The file's name up to its first dot says which numbers the graph gives.
    """
    arithmetic = arithmetic or quickest("unsigned")

    def make() -> bytes:
        source = obtain(network.weights, job, weights, may_download)
        stage = f"Preparing {network.title} for this computer"
        work = partial(build, spec, source, arithmetic)
        return run_in_child(_tried, work, network, stage=stage, job=job)

    variant = {"signed": "", "unsigned": ".unsigned"}.get(arithmetic, f"-{arithmetic}")
    return cached(f"{spec.fingerprint}-{RECIPE}{variant}", ".onnx", make)


def quickest(without_vnni: Arithmetic) -> Arithmetic:
    from handful.core.backbones.runtimes.onnx_runtime import products_overflow

    return without_vnni if products_overflow() else "signed"


def written(write: Callable[[type["FloatWriter"]], "ModelProto"], arithmetic: Arithmetic) -> bytes:
    """A transformer's graph, which `write` makes with the writer for that arithmetic."""
    from handful.core.backbones.runtimes import block_writers as writers
    from handful.core.backbones.runtimes.graphs import unsigned

    kinds = {
        "float32": writers.FloatWriter,
        "rounded": writers.RoundedWriter,
        "narrow": writers.NarrowWriter,
    }
    model = write(kinds.get(arithmetic, writers.IntegerWriter))
    if arithmetic == "unsigned":
        for constant in model.graph.initializer:
            constant.CopyFrom(unsigned(constant))
    return model.SerializeToString()


def _build(spec: NetworkSpec | WordsSpec, weights: Path, arithmetic: Arithmetic) -> bytes:
    from handful.core.backbones.runtimes.transformer_graph import picture_graph, words_graph

    if isinstance(spec, NetworkSpec) and not spec.kind.transformer:
        return (_traced if is_traced(spec) else _convnet)(spec, weights)
    family = spec.kind.code()
    if isinstance(spec, WordsSpec):
        return written(partial(words_graph, family.read_words(spec, weights), spec), arithmetic)
    return written(partial(picture_graph, family.read_transformer(spec, weights), spec), arithmetic)


def _convnet(spec: NetworkSpec, weights: Path) -> bytes:
    from handful.core.backbones.families.convnet import Convnet

    graph = Convnet(spec, weights)
    return graph.finished(
        spec.kind.convnet_code().embedding(graph), FLOAT_OPSET
    ).SerializeToString()


def _traced(spec: NetworkSpec, weights: Path) -> bytes:
    import torch

    from handful.core.backbones.runtimes.torch_modules import blank, build_module

    program = torch.onnx.export(
        build_module(spec, weights),
        (blank(spec, 1),),
        input_names=["pixels"],
        output_names=["embedding"],
        opset_version=FLOAT_OPSET,
    )
    assert program is not None
    model = program.model_proto
    if model.graph.output[0].type.tensor_type.shape.dim[1].dim_value != spec.width:
        raise ValueError("the record has another width")
    for part in (*model.graph.node, *model.graph.value_info, model.graph):
        del part.metadata_props[:]  # stack traces, with the paths of this machine
    return model.SerializeToString()


def _tried(build: Callable[[], bytes], network: NetworkSpec | WordsSpec, job: Job) -> bytes:
    """The graph, once it has been seen to run."""
    import numpy as np

    from handful.core.backbones.runtimes.onnx_runtime import open_session

    try:
        session = open_session(graph := build(), 1)
        (given,) = session.get_inputs()
        shape = [ANY_LENGTH if isinstance(length, str) else length for length in given.shape]
        zeros = np.zeros(shape, np.uint8 if given.name == "pixels" else np.float32)
        session.run(None, {given.name: zeros})
    except Exception as error:  # a record and weights that disagree can fail in any way
        raise misfit(network) from error
    return graph
