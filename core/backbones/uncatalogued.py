"""Working out the record of a backbone that is not in the catalogue."""

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from handful.core.backbones.downloads import weights
from handful.core.backbones.families import FAMILIES
from handful.core.backbones.runtimes.preparing import is_traced, require_tracer
from handful.core.backbones.spec import (
    MOST_NETWORKS,
    TOKENIZER,
    WEIGHTS,
    BackboneSpec,
    ModelFile,
    NetworkSpec,
    WordsSpec,
)
from handful.core.common.child import run_in_child
from handful.core.common.torch_presence import has_torch, torch_advice
from handful.core.errors import HandfulError
from handful.core.jobs import Job

CONFIG = "config.json"


def side_by_side(parts: Sequence[BackboneSpec]) -> BackboneSpec:
    """One backbone from several. One that knows words goes first."""
    parts = sorted(parts, key=lambda part: part.words is None)
    networks = tuple(network for part in parts for network in part.networks)
    if len(networks) > MOST_NETWORKS or len({network.side for network in networks}) > 1:
        sides = ", ".join(f"{network.title} takes {network.side} px" for network in networks)
        raise HandfulError(
            f"At most {MOST_NETWORKS} networks can work side by side, and they must take pictures "
            f"of one size: {sides}."
        )
    name, title = "+".join(p.name for p in parts), " + ".join(p.title for p in parts)
    return BackboneSpec(name[:200], title[:200], networks, parts[0].words)


def describe_folder(folder: Path, job: Job) -> BackboneSpec:
    """A model as the hub has it. The weights are copied, so the folder may then move or go."""
    name, file = folder.resolve().name, folder / WEIGHTS
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        job.step(f"Reading {name}")
        if "architecture" in config:
            given = config["architecture"], config.get("model_args", {}), config["pretrained_cfg"]
            record = _timm_record(name, *given, file)
            sha256 = weights.keep(file, ModelFile(name, "")).sha256
            return BackboneSpec.lone(_measured(record | {"sha256": sha256}, job))
        return _two_halves(name, config, folder)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, SafetensorError) as error:
        raise HandfulError(
            f"The folder {folder} does not hold a timm model or SigLIP 2. It needs the files "
            f"{CONFIG} and {WEIGHTS}, as they are in their repositories on the model hub."
        ) from error


def describe_timm_model(name: str, job: Job, may_download: bool) -> NetworkSpec:
    name = name.removeprefix("timm/")
    if not re.fullmatch(r"[\w.-]{1,200}", name):
        raise _unknown(name)
    if not has_torch():
        raise HandfulError(
            f"The backbone {name} is not fast, quick, default or accurate, nor a folder. "
            + torch_advice("Any other timm model")
        )
    config = run_in_child(_timm_config, name, stage=f"Looking up {name}", job=job)
    if not config:
        raise _unknown(name)
    file = weights.pinned(ModelFile(name, "", config["hf_hub_id"]), job, may_download)
    path = weights.obtain(file, job, None, False)
    architecture = f"{config['architecture']}.{config['tag']}".rstrip(".")
    record = _timm_record(name, architecture, {}, config, path) | {"sha256": file.sha256}
    record |= {"repo": file.repo, "revision": file.revision, "download_bytes": file.size}
    return _measured(record, job)


def _unknown(name: str) -> HandfulError:
    return HandfulError(
        f"There is no backbone called {name}. Choose fast, quick, default or accurate, the name "
        f"of a pretrained timm model, or a folder that holds {CONFIG} and {WEIGHTS}."
    )


def _two_halves(name: str, config: Mapping[str, Any], folder: Path) -> BackboneSpec:
    """An image-text model as transformers saves it. Without a tokenizer it has no words."""
    family, file = config["model_type"], folder / WEIGHTS
    pictures, words = FAMILIES[family].code().describe_halves(config, file)

    def kept(half: dict[str, Any], title: str) -> dict[str, Any]:
        sha256 = weights.keep(file, ModelFile(title, "", part=half["part"])).sha256
        return half | {"name": name, "title": title, "family": family, "sha256": sha256}

    network = NetworkSpec.from_record(kept(pictures, name))
    if not (folder / TOKENIZER).is_file():
        return BackboneSpec.lone(network)
    tokenizer = weights.keep(folder / TOKENIZER, ModelFile(name, "", name=TOKENIZER))
    record = kept(words, f"{name} for words") | {"tokenizer_sha256": tokenizer.sha256}
    return BackboneSpec(name, name, (network,), WordsSpec.from_record(record))


def _timm_record(
    name: str,
    architecture: str,
    arguments: Mapping[str, Any],
    config: Mapping[str, Any],
    file: Path,
) -> dict[str, Any]:
    record = {
        "name": name,
        "title": name,
        "family": "timm",
        "architecture": architecture,
        "arguments": arguments,
        "side": config["input_size"][-1],
        "mean": config["mean"],
        "std": config["std"],
    }
    for family, kind in FAMILIES.items():
        if kind.timm_names and re.fullmatch(kind.timm_names, architecture):
            return record | {"family": family} | kind.code().describe(record["side"], file)
    return record


def _measured(record: dict[str, Any], job: Job) -> NetworkSpec:
    """The spec, with its width found by running it if the record has none."""
    spec = NetworkSpec.from_record({"width": 1} | record)
    if "width" in record:
        return spec
    require_tracer(spec)
    width = run_in_child(_measure_width, spec, stage=f"Reading {spec.name}", job=job)
    return dataclasses.replace(spec, width=width)


def _timm_config(name: str, job: Job) -> dict[str, Any]:
    import timm

    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:  # a known architecture with an unknown tag
        return {}
    if config is None or not config.hf_hub_id:
        return {}
    return config.to_dict() | {"architecture": name.partition(".")[0], "tag": config.tag or ""}


def _measure_width(spec: NetworkSpec, job: Job) -> int:
    file = weights.obtain(spec.weights, job, None, False)
    if is_traced(spec):
        from handful.core.backbones.runtimes.torch_modules import blank, build_module

        return build_module(spec, file)(blank(spec, 1)).shape[1]
    from handful.core.backbones.families.convnet import Convnet

    try:
        spec.kind.convnet_code().embedding(graph := Convnet(spec, file))
    except (SafetensorError, TypeError, ValueError) as error:
        raise weights.misfit(spec) from error
    return graph.channels
