import base64
import gzip
import http.client
import io
import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image

from handful.app.server import bodies
from handful.app.server.address import kept_secret, listen
from handful.app.server.endpoint import Endpoint
from handful.core.common.answers import JSON_COLUMNS
from handful.core.errors import HandfulError
from handful.core.project import Project
from tests.support.review import colour_of

MAIN = Path(__file__).parents[3] / "main.py"
FORM = {"Content-Type": "multipart/form-data; boundary=edge"}


def form(**fields):
    """Bytes are sent as files."""
    body = b""
    for name, value in fields.items():
        file, content = (
            ('; filename="a.png"', value) if type(value) is bytes else ("", value.encode())
        )
        body += f'--edge\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n'.encode()
        body += content + b"\r\n"
    return body + b"--edge--\r\n"


def ask(address, body, headers=None, ending="/classify", method="POST"):
    parts = urlsplit(address)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        connection.request(method, parts.path + ending, body, headers or {})
        response = connection.getresponse()
        assert not any(name.lower().startswith("access-control") for name in response.headers)
        return response.status, json.loads(response.read())


@pytest.fixture
def address(two_colours, no_leaked_threads):
    with Project.open(two_colours) as project, Endpoint(project, 0) as endpoint:
        yield endpoint.address


@pytest.fixture
def red(pile):
    return (pile / "red 0.png").read_bytes()


def test_it_gives_the_row_of_classify_and_follows_teaching(address, two_colours, pile):
    picture = pile / "blue 0.png"
    assert ask(address, picture.read_bytes())[1]["label"] is None
    with Project.open(two_colours) as project:
        project.teach(sorted(pile.glob("blue*"))[1:], "blå 猫")
        row = project.classify(picture)[0].row(JSON_COLUMNS)
    assert row["label"] == "blå 猫"
    assert ask(address, picture.read_bytes()) == (200, row | {"path": "request"})


def test_each_of_many_clients_gets_its_own_answer(address, pile):
    files = [*pile.glob("red*"), *pile.glob("green*"), pile / "broken.jpg"] * 2
    with ThreadPoolExecutor(len(files)) as clients:
        answers = clients.map(lambda file: ask(address, file.read_bytes()), files)
    assert [(status, row["best"]) for status, row in answers] == [
        (422, None) if file.suffix == ".jpg" else (200, colour_of(file)) for file in files
    ]


def test_only_the_right_address_from_no_web_page_is_answered(address, red):
    port = urlsplit(address).port
    for wrong in (address[:-1], address + "0", address.rpartition("/")[0], address + "%C3%A9"):
        assert ask(wrong, red)[0] == 404
    for host in (f"shop.example:{port}", f"127.0.0.1.example:{port}", "127.0.0.1:1", ""):
        assert ask(address, red, {"Host": host})[0] == 403
    for origin in ("https://shop.example", "null", "http://127.0.0.1:1", ""):
        assert ask(address, red, {"Origin": origin})[0] == 403
    assert ask(address, red, {"Host": f"LocalHost:{port}"})[0] == 200
    assert ask(address, None, method="GET")[0] == 405
    assert "/classify" in ask(address, red, ending="")[1]["error"]


def test_a_path_or_link_in_a_request_is_not_followed(address, pile):
    picture = pile / "red 0.png"
    for body in (str(picture), picture.as_uri(), json.dumps({"path": str(picture)})):
        status, row = ask(address, body)
        assert (status, row["best"]) == (422, None)
    assert ask(address, b"", ending=f"/classify?path={picture.as_uri()}")[0] == 400


def test_a_forms_file_is_answered_as_a_body_is_and_stays_off_the_disk(address, red, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", None)
    noise = np.random.default_rng(0).integers(0, 256, (900, 900, 3), np.uint8)
    Image.fromarray(noise).save(large := io.BytesIO(), "BMP")
    for picture in (red, large.getvalue()):
        status, row = ask(address, form(till="3", any_name=picture), FORM)
        assert (status, row) == (200, ask(address, picture)[1])


def test_a_form_without_just_one_file_is_refused_with_its_cause(address, red):
    for body, cause in (
        (form(file="photo.jpg"), "holds 0 files"),
        (form(one=red, two=red), "holds 2 files"),
        (form(file=b""), "empty"),
        (red, "can't be read"),
    ):
        status, answer = ask(address, body, FORM)
        assert status == 400 and cause in answer["error"]


def test_base64_is_named_as_the_cause(address, red):
    text = base64.b64encode(red).decode()
    for body in (text, f"data:image/png;base64,{text}", json.dumps({"image": text})):
        status, row = ask(address, body)
        assert status == 422 and "base64" in row["error"]
    assert "base64" not in ask(address, red[: len(red) // 2])[1]["error"]


def test_a_bad_body_is_refused_with_its_cause(address, red, monkeypatch):
    monkeypatch.setattr(bodies, "LARGEST_BODY", 1_000_000)
    monkeypatch.setattr(bodies, "SILENCE_SECONDS", 0.5)
    assert ask(address, red[: len(red) // 2])[0] == 422
    assert ask(address, gzip.compress(red), {"Content-Encoding": "gzip"})[0] == 415
    assert ask(address, iter([form(file=bytes(2_000_000))]), FORM)[0] == 413
    assert ask(address, red, {"Content-Length": str(len(red) + 1)})[0] == 408
    assert ask(address, b"", {"Content-Length": str(10**12)})[0] == 413
    assert ask(address, bytes(20_000_000), {"Connection": "close"})[0] == 413
    assert ask(address, (bytes(100_000) for _ in range(50)))[0] == 413  # of no stated length
    assert ask(address, red)[1]["label"] == "red"


def test_a_project_without_classes_says_so(tmp_path, tiny_backbone, red):
    project = Project.create(tmp_path / "empty.handful", backbone=tiny_backbone)
    with project, Endpoint(project, 0) as endpoint:
        status, answer = ask(endpoint.address, red)
    assert (status, "no classes" in answer["error"]) == (503, True)


def test_it_listens_on_loopback_and_says_when_a_port_will_not_do():
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert (listener.family, host) == (socket.AF_INET, "127.0.0.1")
        with pytest.raises(HandfulError, match="in use"):
            listen(port)
    with pytest.raises(HandfulError, match="65535"):
        listen(70000)


def test_a_kept_secret_is_private_and_a_weak_one_is_refused(tmp_path):
    file = tmp_path / "secret"
    secret = kept_secret(file)
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0
    file.write_text(f"{secret}\r\n", encoding="utf-8-sig")
    assert kept_secret(file) == secret != kept_secret(tmp_path / "another")
    file.write_text("1234")
    with pytest.raises(HandfulError, match="no secret"):
        kept_secret(file)


def test_serve_prints_its_address_first(two_colours, red, tmp_path):
    secret = tmp_path / "secret"
    command = [sys.executable, MAIN, "serve", two_colours, "--port", "0", "--secret-file", secret]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server:
        try:
            address = server.stdout.readline().decode().strip()
            assert address == f"http://127.0.0.1:{urlsplit(address).port}/{kept_secret(secret)}"
            assert ask(address, red)[1]["label"] == "red"
        finally:
            server.send_signal(signal.SIGTERM)
