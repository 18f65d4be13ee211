import dataclasses
import json
import shutil
import subprocess
import sys

import pytest

from handful.core.backbones import catalogue
from handful.core.backbones.catalogue import (
    CATALOGUE,
    BackboneSpec,
    is_catalogued,
    needs_download,
    resolve,
)
from handful.core.backbones.loading import load_backbone
from handful.core.errors import HandfulError
from tests.support.backbones import blotches, save_tiny_dinov2
from tests.support.data import CHECKOUT


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_record_survives_json(name):
    spec = resolve(name.upper())
    assert BackboneSpec.from_record(json.loads(json.dumps(spec.to_record()))) == spec
    assert all(file.repo and file.revision and file.size for file in spec.files)
    assert catalogue.SUMMARIES[name] and is_catalogued(spec)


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
    record = CATALOGUE["default"].to_record()
    record["networks"][1] |= change
    with pytest.raises(HandfulError, match="description of the backbone is damaged"):
        BackboneSpec.from_record(record)


@pytest.mark.parametrize(
    "change",
    [{"networks": []}, {"networks": 7}, {"words": "many"}, {"name": 1}, {"more": 1}],
    ids=str,
)
def test_a_damaged_list_of_networks_is_refused(change):
    with pytest.raises(HandfulError, match="description of the backbone is damaged"):
        BackboneSpec.from_record(CATALOGUE["default"].to_record() | change)


def test_the_first_releases_backbones_keep_their_fingerprints():
    prints = {name: resolve(name).fingerprint for name in ("fast", "quick", "dinov2-b")}
    assert prints == {
        "fast": "b097bb7d13e557c7ac1a",
        "quick": "c0c3217ee53e87cb9fdd",
        "dinov2-b": "7ed366cd9213512c3125",
    }
    assert is_catalogued(resolve("dinov2-b"))


@pytest.mark.parametrize("half", ["networks", "words"])
def test_another_repository_in_either_half_is_not_catalogued(half):
    record = CATALOGUE["default"].to_record()
    (record[half] if half == "words" else record[half][1])["repo"] = "someone/weights"
    assert not is_catalogued(BackboneSpec.from_record(record))


def test_networks_of_one_size_go_side_by_side(tiny_backbone, tiny_worded_backbone):
    assert resolve("siglip2+quick") is CATALOGUE["default"]
    spec = resolve(tiny_worded_backbone)
    assert (spec.widths, spec.worded) == ((32, 192), 0)
    assert spec.networks[1] == resolve(tiny_backbone).networks[0]
    with pytest.raises(HandfulError, match="MobileNetV3-L takes 192 px, DINOv2-S takes 224 px"):
        resolve("fast+quick")


def test_the_fingerprint_follows_the_numbers_and_not_the_name():
    (spec,) = CATALOGUE["quick"].networks
    assert dataclasses.replace(spec, title="Other").fingerprint == spec.fingerprint
    assert dataclasses.replace(spec, side=168).fingerprint != spec.fingerprint


def test_a_weights_folder_may_go_once_it_has_been_chosen(tmp_path):
    spec = resolve(str(save_tiny_dinov2(tmp_path / "mine", seed=7)))
    shutil.rmtree(tmp_path / "mine")
    assert str(tmp_path) not in json.dumps(spec.to_record())
    assert not needs_download(spec)
    assert load_backbone(spec, may_download=False).embed(blotches(2, 56)).shape == (2, spec.width)


def test_a_copy_of_catalogue_weights_is_the_catalogue_backbone(tiny_backbone, monkeypatch):
    listed = dataclasses.replace(resolve(tiny_backbone), name="listed")
    monkeypatch.setattr(catalogue, "_NAMED", [listed])
    assert resolve(tiny_backbone) is listed


@pytest.mark.parametrize("spoilt", ["config.json", "model.safetensors"])
def test_a_folder_without_a_model_says_what_it_needs(tmp_path, spoilt):
    (save_tiny_dinov2(tmp_path) / spoilt).write_text("{}")
    with pytest.raises(HandfulError, match="does not hold a timm model"):
        resolve(str(tmp_path))


@pytest.mark.parametrize("name", ["https://example.invalid/model", "hf-hub:someone/model", ""])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(HandfulError, match="Choose fast, quick, default or accurate"):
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
