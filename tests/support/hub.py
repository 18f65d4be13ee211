"""A stand-in for the model hub on this machine."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REVISION = "a" * 40
HANG_UP = -1


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.path, self.headers))
        content = hub.files.get(self.path.rpartition("/")[2])
        if hub.token and self.headers["Authorization"] != f"Bearer {hub.token}":
            return self.begin(401, 0, {"X-Error-Code": "GatedRepo"})
        mishap = hub.mishaps.pop(0) if hub.mishaps else hub.refusal
        if mishap == HANG_UP:
            return None
        if mishap or content is None:
            return self.begin(mishap or 404, 0, {"Retry-After": 0})
        status, headers = 200, {"X-Repo-Commit": REVISION}
        if self.command == "HEAD":
            return self.begin(status, len(content), headers)
        if hub.ranges:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            status, headers["Content-Range"] = 206, f"bytes {first}-{last}/{len(content)}"
            content = content[first : last + 1]
        self.begin(status, len(content), headers)
        hub.sent += len(content[: hub.cut])
        self.wfile.write(content[: hub.cut])
        hub.flowing.wait(30)
        return None

    do_HEAD = do_GET

    def begin(self, status, length, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": length}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, scratch, monkeypatch):
    """Offer a folder's files as those of every repository, to a Handful with an empty home."""
    hub = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    hub.handle_error = lambda *_: None  # a client may hang up
    hub.files = {file.name: file.read_bytes() for file in folder.iterdir()}
    hub.requests, hub.sent = [], 0
    hub.token, hub.refusal, hub.ranges = "", 0, True
    hub.mishaps = []  # for the next requests: a status, HANG_UP, or 0 for none
    hub.cut, hub.flowing = None, threading.Event()  # an answer ends, or stalls, after `cut` bytes
    hub.flowing.set()
    hub.address = f"http://127.0.0.1:{hub.server_port}"
    monkeypatch.setenv("HANDFUL_HOME", str(scratch / "home"))
    monkeypatch.setenv("HF_HOME", str(scratch / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(scratch / "hub" / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", hub.address)
    for name in ("HF_HUB_OFFLINE", "HF_TOKEN", "http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
    try:
        yield hub
    finally:
        hub.flowing.set()
        hub.shutdown()
        hub.server_close()
