import dataclasses
import json
import shutil
import subprocess
import sys

import pytest

from handful.core.backbones import catalogue
from handful.core.backbones.catalogue import CATALOGUE, BackboneSpec, needs_download, resolve
from handful.core.backbones.loading import load_backbone
from handful.core.errors import HandfulError
from tests.support.backbones import blotches, save_tiny_dinov2
from tests.support.data import CHECKOUT


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_record_survives_json(name):
    spec = resolve(name.upper())
    assert BackboneSpec.from_record(json.loads(json.dumps(spec.to_record()))) == spec
    assert spec.repo and spec.revision and spec.download_bytes and catalogue.SUMMARIES[name]


@pytest.mark.parametrize(
    "change",
    [
        {"repo": "https://example.invalid/model"},
        {"repo": "timm/../../elsewhere"},
        {"revision": "../main"},
        {"architecture": "hf-hub:someone/model"},
        {"architecture": "local-dir:/models"},
        {"arguments": {"checkpoint_path": "model.pkl"}},
        {"arguments": {"pretrained_cfg": {"url": "https://example.invalid"}}},
        {"arguments": {"depth": 10**9}},
        {"sha256": "../../file"},
        {"family": "pickle"},
        {"side": 10**6},
        {"width": "wide"},
        {"std": [0, 0, 0]},
        {"mean": [float("nan")] * 3},
        {"taps": []},
        {"taps": [["class", 0, 1]]},
        {"title": None},
        {"surprise": 1},
    ],
    ids=str,
)
def test_a_record_can_name_nothing_but_a_hub_repository(change):
    with pytest.raises(HandfulError, match="description of the backbone is damaged"):
        BackboneSpec.from_record(CATALOGUE["default"].to_record() | change)


def test_the_fingerprint_follows_the_numbers_and_not_the_name():
    spec = CATALOGUE["default"]
    assert dataclasses.replace(spec, title="Other").fingerprint == spec.fingerprint
    assert dataclasses.replace(spec, side=168).fingerprint != spec.fingerprint


def test_a_weights_folder_may_go_once_it_has_been_chosen(tmp_path):
    spec = resolve(str(save_tiny_dinov2(tmp_path / "mine", seed=7)))
    shutil.rmtree(tmp_path / "mine")
    assert str(tmp_path) not in json.dumps(spec.to_record())
    assert not needs_download(spec)
    assert load_backbone(spec, may_download=False).embed(blotches(2, 56)).shape == (2, spec.width)


def test_a_copy_of_catalogue_weights_is_the_catalogue_backbone(tiny_backbone, monkeypatch):
    listed = dataclasses.replace(CATALOGUE["default"], sha256=resolve(tiny_backbone).sha256)
    monkeypatch.setattr(catalogue, "CATALOGUE", {"default": listed})
    assert resolve(tiny_backbone) is listed


@pytest.mark.parametrize("spoilt", ["config.json", "model.safetensors"])
def test_a_folder_without_a_model_says_what_it_needs(tmp_path, spoilt):
    (save_tiny_dinov2(tmp_path) / spoilt).write_text("{}")
    with pytest.raises(HandfulError, match="does not hold a timm model"):
        resolve(str(tmp_path))


@pytest.mark.parametrize("name", ["https://example.invalid/model", "hf-hub:someone/model", ""])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(HandfulError, match="Choose fast, default or accurate"):
        resolve(name)


def test_the_cpu_path_imports_no_torch_and_turns_telemetry_off(tiny_backbone):
    script = f"""
import os, sys, main
from handful.core.backbones.catalogue import resolve
assert "numpy" not in sys.modules
from handful.core.backbones.loading import load_backbone
os.environ.update(ORT_DISABLE_TELEMETRY="0", HANDFUL_DEVICE="cpu")
load_backbone(resolve({tiny_backbone!r}), may_download=False)
print({{"torch", "timm", "huggingface_hub"}} & set(sys.modules))
print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT).split() == [
        b"set()",
        b"1",
    ]
