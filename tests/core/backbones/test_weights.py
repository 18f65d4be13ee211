"""Getting and keeping weights, from a stand-in for the model hub."""

import shutil
import socket
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from handful.core.backbones import uncatalogued
from handful.core.backbones.catalogue import missing_bytes, needs_download, resolve
from handful.core.backbones.downloads import hub as client
from handful.core.backbones.downloads.weights import WrongWeights, fetch, obtain
from handful.core.backbones.loading import NeedsDownload, load_backbone
from handful.core.backbones.spec import BackboneSpec
from handful.core.backbones.words import load_words
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import UNWATCHED, Job
from tests.support.backbones import blotches, save_tiny_dinov2, save_tiny_siglip
from tests.support.hub import HANG_UP, REVISION, serving

CUT = 300_000


@pytest.fixture
def hub(tmp_path, monkeypatch):
    folder = save_tiny_siglip(tmp_path / "tiny", width=96)
    local = resolve(str(folder))

    def on_the_hub(spec):
        size = spec.weights.kept.stat().st_size
        return replace(spec, repo="maker/tiny", revision=REVISION, download_bytes=size)

    words = replace(
        on_the_hub(local.words), tokenizer_bytes=local.words.tokenizer.kept.stat().st_size
    )
    spec = replace(local, networks=(on_the_hub(local.networks[0]),), words=words)
    with serving(folder, tmp_path, monkeypatch) as hub:
        hub.spec, hub.file, hub.folder = spec, spec.files[0], folder
        yield hub


def test_each_half_is_fetched_alone_only_when_allowed_and_only_once(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "private")
    with pytest.raises(NeedsDownload, match=r"\(maker/tiny, 2 MB\)"):
        load_backbone(hub.spec, may_download=False)
    assert not hub.requests

    stages = set()
    backbone = load_backbone(hub.spec, Job(lambda step: stages.add(step.stage)), may_download=True)
    assert backbone.embed(blotches(1, 56)).shape == (1, 96)
    assert "Downloading tiny (2 MB)" in stages
    assert hub.file.size < hub.sent < hub.file.size + 10_000 < len(hub.files["model.safetensors"])
    with pytest.raises(NeedsDownload, match="tiny for words"):
        load_words(hub.spec, may_download=False)
    words = load_words(hub.spec, may_download=True)
    for path, headers in hub.requests:
        assert path.startswith(f"/maker/tiny/resolve/{REVISION}/")
        assert "private" not in str(headers) and "torch" not in headers["User-Agent"]

    hub.requests.clear()
    assert words.embed(["a secret product"]).shape == (1, 96)
    load_backbone(hub.spec, may_download=True)
    assert not needs_download(hub.spec) and not hub.requests
    kept = {file.kept for file in hub.spec.files + hub.spec.words.files}
    assert {file for file in hub.file.kept.parent.iterdir() if file.stat().st_size} == kept
    assert not list(hub.folder.parent.glob("hub/**/blobs/*"))


def test_a_busy_hub_and_dropped_connections_are_tried_again(hub):
    hub.mishaps, hub.cut = [HANG_UP, 429, 0, 0, 503], CUT
    assert hub.file.size > (client.RETRIES + 1) * client.CHUNK  # so progress must reset the count
    fetch(hub.spec, UNWATCHED)
    assert obtain(hub.file, UNWATCHED, None, False) == hub.file.kept
    assert not hub.mishaps and hub.sent < 1.3 * hub.file.size


def test_no_network_at_all_is_not_waited_for(hub, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setattr(client._Remote, "_url", lambda _: address)
        hub.file.kept.parent.mkdir(parents=True)
        with pytest.raises(HandfulError, match="out of reach"):
            client._download(hub.file, UNWATCHED)
    assert not pauses


def test_a_broken_download_goes_on_where_it_stopped(hub):
    hub.cut, hub.mishaps = CUT, [0, 0, 0] + [HANG_UP] * client.RETRIES
    with pytest.raises(HandfulError, match="out of reach"):
        fetch(hub.spec, UNWATCHED)
    assert not hub.mishaps
    left = missing_bytes(hub.spec)
    assert hub.file.size - CUT <= left < hub.file.size - CUT / 2
    hub.cut, hub.sent = None, 0
    fetch(hub.spec, UNWATCHED)
    assert hub.sent < left + 10_000
    assert obtain(hub.file, UNWATCHED, None, False) == hub.file.kept


def test_a_stalled_download_can_be_cancelled_and_resumed_even_without_ranges(hub):
    hub.cut = CUT
    hub.flowing.clear()
    job = Job(lambda step: (step.done, step.total) == (1, 2) and job.cancel.set())
    with pytest.raises(Cancelled):
        obtain(hub.file, job, None, True)
    assert 0 < missing_bytes(hub.spec) < hub.file.size
    hub.cut, hub.ranges = None, False
    hub.flowing.set()
    assert obtain(hub.file, UNWATCHED, None, True).stat().st_size == hub.file.size


def test_other_weights_from_the_hub_are_refused_and_not_resumed(hub):
    hub.files["model.safetensors"] = hub.files["model.safetensors"][:-4] + bytes(4)
    with pytest.raises(WrongWeights, match="do not match the recorded checksum"):
        load_backbone(hub.spec, may_download=True)
    assert missing_bytes(hub.spec) == hub.file.size


def test_the_token_is_for_a_gated_repository_only(hub, monkeypatch):
    hub.token = "private"
    with pytest.raises(HandfulError, match=r"maker/tiny is gated.*HF_TOKEN"):
        fetch(hub.spec, UNWATCHED)
    monkeypatch.setenv("HF_TOKEN", "private")
    fetch(hub.spec, UNWATCHED)
    assert not needs_download(hub.spec)


def test_offline_mode_says_so_and_what_works(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(HandfulError, match=r"HF_HUB_OFFLINE.*Without a network.*ResNet-20.*folder"):
        load_backbone(hub.spec, may_download=True)
    assert not hub.requests


def test_a_proxy_that_refuses_is_named_without_its_password(hub, monkeypatch):
    hub.refusal = 407
    monkeypatch.setenv("HTTP_PROXY", hub.address.replace("//", "//me:secret@"))
    with pytest.raises(HandfulError, match=r"the proxy 127\.0\.0\.1:\d+ did not") as caught:
        fetch(hub.spec, UNWATCHED)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(("status", "message"), [(404, "does not offer"), (503, "error 503")])
def test_the_hubs_own_refusals_are_told_apart(hub, status, message):
    hub.refusal = status
    with pytest.raises(HandfulError, match=message):
        fetch(hub.spec, UNWATCHED)


def test_a_copy_in_the_hubs_cache_is_used_where_it_lies(hub, tmp_path):
    shutil.copytree(hub.folder, tmp_path / "hub/hub/models--maker--tiny/snapshots" / REVISION)
    assert np.isfinite(load_backbone(hub.spec, may_download=False).embed(blotches(1, 56))).all()
    assert not hub.requests and not hub.file.kept.exists()


def test_a_timm_name_is_downloaded_only_when_allowed_and_then_remembered(tmp_path, monkeypatch):
    config = {"hf_hub_id": "timm/tiny", "architecture": "vit_small_patch14_dinov2", "tag": ""}
    config |= {"input_size": [3, 56, 56], "mean": [0.5] * 3, "std": [0.2] * 3}
    monkeypatch.setattr(uncatalogued, "run_in_child", lambda *_, **__: config)
    with serving(save_tiny_dinov2(tmp_path / "tiny"), tmp_path, monkeypatch) as hub:
        with pytest.raises(NeedsDownload, match="timm/tiny") as need:
            resolve("tiny_dinov2", may_download=False)
        assert not hub.requests
        hub.mishaps = [429]
        fetch(need.value.spec, UNWATCHED)  # as the window does
        hub.requests.clear()
        (file,) = resolve("tiny_dinov2", may_download=False).files
        assert (file.revision, file.size) == (REVISION, len(hub.files["model.safetensors"]))
        assert file.kept.read_bytes() == hub.files["model.safetensors"] and not hub.requests


def test_damaged_or_missing_weights_each_have_a_message(tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("HANDFUL_HOME", str(tmp_path))
    spec = resolve(tiny_backbone)
    spec.files[0].kept.write_bytes(b"damaged")
    with pytest.raises(WrongWeights, match="damaged copy has been removed"):
        load_backbone(spec, may_download=False)
    with pytest.raises(HandfulError, match="came from a folder"):
        load_backbone(spec, may_download=False)
    with pytest.raises(WrongWeights, match="another copy of the project"):
        load_backbone(spec, weights=b"other", may_download=False)
    carried = Path(tiny_backbone, "model.safetensors").read_bytes()
    narrow = BackboneSpec.lone(replace(spec.networks[0], width=5))
    with pytest.raises(WrongWeights, match="do not fit"):
        load_backbone(narrow, weights=carried, may_download=False)
