"""Downloading, from a stand-in for the model hub on this machine."""

import dataclasses
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from handful.core.backbones.catalogue import needs_download, resolve
from handful.core.backbones.downloads.weights import WrongWeights, kept_path, obtain
from handful.core.backbones.loading import NeedsDownload, load_backbone
from handful.core.backbones.runtimes.preparing import prepared_graph
from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import UNWATCHED, Job
from tests.support.backbones import blotches, save_tiny_dinov2

REVISION = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        self.send_response(200)
        self.send_header("ETag", "b" * 64)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("Content-Length", str(len(self.server.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content[:-1])
        if self.server.flowing.wait(30):
            self.wfile.write(self.server.content[-1:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    folder = save_tiny_dinov2(tmp_path / "tiny", depth=4)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.spec = dataclasses.replace(
        resolve(str(folder)), repo=f"timm/{uuid.uuid4().hex}", revision=REVISION
    )
    server.content, server.requests = (folder / "model.safetensors").read_bytes(), []
    server.flowing = threading.Event()
    server.flowing.set()
    monkeypatch.setenv("HANDFUL_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.flowing.set()
    server.shutdown()
    server.server_close()


def test_weights_are_fetched_only_when_allowed_and_only_once(hub):
    assert needs_download(hub.spec)
    with pytest.raises(NeedsDownload):
        load_backbone(hub.spec, may_download=False)
    assert not hub.requests

    load_backbone(hub.spec, may_download=True)
    assert {path for path, _ in hub.requests} == {
        f"/{hub.spec.repo}/resolve/{REVISION}/model.safetensors"
    }
    assert not any("torch" in agent or "agent/" in agent for _, agent in hub.requests)

    hub.requests.clear()
    prepared_graph(hub.spec, UNWATCHED).write_bytes(b"damaged")
    assert len(load_backbone(hub.spec, may_download=True).embed(blotches(1, 56))) == 1
    assert not needs_download(hub.spec) and not hub.requests


def test_a_stalled_download_shows_progress_and_can_be_cancelled_and_tried_again(hub, tmp_path):
    hub.flowing.clear()
    job = Job(lambda step: 0 < step.done < step.total == len(hub.content) and job.cancel.set())
    with pytest.raises(Cancelled):
        obtain(hub.spec, job, None, True)
    assert needs_download(hub.spec)
    hub.flowing.set()
    assert obtain(hub.spec, UNWATCHED, None, True).read_bytes() == hub.content


def test_other_weights_from_the_hub_are_refused(hub):
    hub.content = hub.content[:-1] + b"?"
    with pytest.raises(WrongWeights, match="do not match the recorded checksum"):
        load_backbone(hub.spec, may_download=True)
    assert not kept_path(hub.spec.sha256).exists()


def test_without_a_network_the_message_says_what_works(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(HandfulError, match=r"Without a network.*ResNet-20.*folder"):
        load_backbone(hub.spec, may_download=True)


def test_damaged_or_missing_weights_each_have_a_message(tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("HANDFUL_HOME", str(tmp_path))
    spec = resolve(tiny_backbone)
    kept_path(spec.sha256).write_bytes(b"damaged")
    with pytest.raises(WrongWeights, match="damaged copy has been removed"):
        load_backbone(spec, may_download=False)
    with pytest.raises(HandfulError, match="came from a folder"):
        load_backbone(spec, may_download=False)
    with pytest.raises(WrongWeights, match="another copy of the project"):
        load_backbone(spec, weights=b"other", may_download=False)
    carried = Path(tiny_backbone, "model.safetensors").read_bytes()
    with pytest.raises(WrongWeights, match="do not fit"):
        load_backbone(dataclasses.replace(spec, width=5), weights=carried, may_download=False)
