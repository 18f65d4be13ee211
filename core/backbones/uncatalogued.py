"""Working out the record of a backbone that is not in the catalogue."""

import dataclasses
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from handful.core.backbones.downloads import hub, weights
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.child import run_in_child
from handful.core.errors import HandfulError
from handful.core.jobs import Job

CONFIG = "config.json"
DINOV2_SIDE = 224

_DINOV2 = re.compile(r"vit_(small|base|large)_patch14(_reg4)?_dinov2(\..*)?")


def describe_folder(folder: Path, job: Job) -> BackboneSpec:
    """A model as timm saves it. The weights are copied, so the folder may then move or go."""
    try:
        config = json.loads((folder / CONFIG).read_bytes())
        return _describe(
            folder.resolve().name,
            config["architecture"],
            config.get("model_args", {}),
            config["pretrained_cfg"],
            folder / weights.WEIGHTS,
            job,
        )
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise HandfulError(
            f"The folder {folder} does not hold a timm model. It needs the files {CONFIG} and "
            f"{weights.WEIGHTS}, as they are in timm's repositories on the model hub."
        ) from error


def describe_timm_model(name: str, job: Job) -> BackboneSpec:
    name = name.removeprefix("timm/")
    plausible = re.fullmatch(r"[\w.-]+", name)
    config = plausible and run_in_child(_timm_config, name, stage=f"Looking up {name}", job=job)
    if not config:
        raise HandfulError(
            f"There is no backbone called {name}. Choose fast, default or accurate, the name of "
            f"a pretrained timm model, or a folder that holds {CONFIG} and {weights.WEIGHTS}."
        )
    repo = config["hf_hub_id"]
    file = hub.download(repo, "", name, job)
    architecture = f"{config['architecture']}.{config['tag']}".rstrip(".")
    spec = _describe(name, architecture, {}, config, file, job)
    return dataclasses.replace(
        spec, repo=repo, revision=file.parent.name, download_bytes=file.stat().st_size
    )


def _describe(
    name: str,
    architecture: str,
    arguments: Mapping[str, Any],
    config: Mapping[str, Any],
    file: Path,
    job: Job,
) -> BackboneSpec:
    job.step(f"Reading {name}")
    record = {
        "name": name,
        "title": name,
        "family": "timm",
        "architecture": architecture,
        "arguments": arguments,
        "width": 1,  # until measured
        "side": config["input_size"][-1],
        "mean": config["mean"],
        "std": config["std"],
    }
    if _DINOV2.fullmatch(architecture):
        record |= _dinov2_readout(file) | {"side": min(record["side"], DINOV2_SIDE)}
    spec = BackboneSpec.from_record(record | {"sha256": weights.keep(file)})
    if spec.family == "dinov2":
        return spec
    width = run_in_child(_measure_width, spec, stage=f"Reading {name}", job=job)
    return dataclasses.replace(spec, width=width)


def _dinov2_readout(file: Path) -> dict[str, Any]:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(file, "numpy") as tensors:
            depth = sum(key.endswith(".attn.qkv.weight") for key in tensors.keys())  # noqa: SIM118
            token_width = tensors.get_slice("cls_token").get_shape()[-1]
    except SafetensorError as error:
        raise ValueError(error) from error
    return {
        "family": "dinov2",
        "taps": [["class", max(depth // 4, 1)], ["class", depth], ["patches", max(depth - 1, 1)]],
        "width": 3 * token_width,
    }


def _timm_config(name: str, job: Job) -> dict[str, Any]:
    import timm

    try:
        config = timm.models.get_pretrained_cfg(name)
    except RuntimeError:  # a known architecture with an unknown tag
        return {}
    if config is None or not config.hf_hub_id:
        return {}
    return config.to_dict() | {"architecture": name.partition(".")[0], "tag": config.tag or ""}


def _measure_width(spec: BackboneSpec, job: Job) -> int:
    from handful.core.backbones.networks import blank, build_network

    return build_network(spec, weights.kept_path(spec.sha256))(blank(spec, 1)).shape[1]
