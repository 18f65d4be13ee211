"""The steps of `smoke.py`. Only the last needs the model hub, and it is left out without one."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener, urlopen

from installer.contents import megabytes
from installer.samples import write_samples

MOST_MEGABYTES = 600
_PATIENCE = 300  # seconds
_PROJECT = "shop.handful"
# Windows starts nothing without its own folder. The others say how this machine reaches the hub.
_KEPT = ("SYSTEMROOT", "HF_HUB_", "SSL_CERT_", "HTTPS_PROXY")
_HOMES = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMPDIR")


class App:
    """The built app, with an empty PATH and an empty home."""

    def __init__(self, built: Path, folder: Path) -> None:
        self.built, self.folder, self.home = built, folder, folder / "home"
        self.home.mkdir()
        self._environment = {
            **{name: text for name, text in os.environ.items() if name.upper().startswith(_KEPT)},
            **dict.fromkeys((*_HOMES, "HANDFUL_HOME"), str(self.home)),
            "PATH": "",
            "QT_QPA_PLATFORM": "offscreen",
        }

    def run(self, *arguments: str) -> str:
        with self.started(self.built / "handful", *arguments, stderr=subprocess.PIPE) as process:
            output, remarks = process.communicate(timeout=_PATIENCE)
        assert process.returncode == 0, output + remarks
        return output

    @contextmanager
    def started(
        self, program: Path, *arguments: str, stderr: int | None = None
    ) -> Iterator[subprocess.Popen[str]]:
        print("$", program.name, *arguments, flush=True)
        with subprocess.Popen(
            [program, *arguments],
            cwd=self.folder,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def wait_for(self, file: str, text: str, process: subprocess.Popen[str]) -> None:
        """Reads only after a change, since Windows replaces no file that is being read."""
        path, deadline, read = self.home / file, time.monotonic() + _PATIENCE, 0
        while True:
            if (size := path.stat().st_size if path.exists() else 0) != read:
                if text.encode() in path.read_bytes():
                    return
                read = size
            assert process.poll() is None, "The app ended."
            assert time.monotonic() < deadline, f"“{text}” never came in {file}."
            time.sleep(0.1)


def check_contents(app: App) -> None:
    assert (size := megabytes(app.built)) <= MOST_MEGABYTES, f"The app is {size:.0f} MB."
    assert not [*app.built.rglob("torch"), *app.built.rglob("*x265*")]
    listed = app.run("licences")
    assert all(name in listed for name in ("Python 3", "Qt and PySide6", "numpy", "DINOv2-S"))
    assert "LESSER GENERAL PUBLIC" in (app.built / "Licences.txt").read_text(encoding="utf-8")


def teach_and_classify(app: App, project: str, *options: str) -> None:
    app.run("new", project, *options)
    app.run("teach", project, "shots")
    rows = map(json.loads, app.run("classify", project, "inbox", "--format=jsonl").splitlines())
    answers = {Path(row["path"]).name: row["best"] or row["error"] for row in rows}
    expected = {path.name: path.name.split(".")[0] for path in (app.folder / "inbox").iterdir()}
    assert answers == expected, dict(answers.items() - expected.items())


def write_results(app: App) -> None:
    app.run("export", _PROJECT, "shop.onnx")  # which checks the file's answers
    app.run("report", _PROJECT, "report.html")
    assert "<svg" in (app.folder / "report.html").read_text(encoding="utf-8")


def benchmark(app: App) -> None:
    """This rival alone needs scikit-learn, of which the app carries only a part."""
    options = (f"--backbone={_PROJECT}", "--validation", "--shots=2", "--draws=1")
    assert "logistic" in app.run("benchmark", "shots", "--method=logistic", *options)


def serve(app: App) -> None:
    with app.started(app.built / "handful", "serve", _PROJECT, "--port=0") as server:
        assert server.stdout
        address = server.stdout.readline().strip()
        # As a form, which needs a library that the server imports only if it finds it.
        part = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        form = part + (app.folder / "inbox" / "blue.png").read_bytes() + b"\r\n--edge--\r\n"
        kind = {"Content-Type": "multipart/form-data; boundary=edge"}
        request = Request(f"{address}/classify", form, kind)
        with build_opener(ProxyHandler({})).open(request, timeout=_PATIENCE) as answer:
            assert json.load(answer)["best"] == "blue"


def open_window(app: App) -> None:
    programs = {"win32": "handful-app.exe", "darwin": "Handful.app/Contents/MacOS/handful-app"}
    began = time.monotonic()
    with app.started(app.built / programs.get(sys.platform, "handful"), _PROJECT) as window:
        app.wait_for("log/handful.log", "The window is up", window)
        print(f"The window was up in {time.monotonic() - began:.1f} s.")
        app.wait_for("settings/window.ini", _PROJECT, window)  # among the recent projects
    log = (app.home / "log" / "handful.log").read_text(encoding="utf-8")
    assert " ERROR " not in log, log


def download(app: App) -> None:
    card = "https://huggingface.co/timm/mobilenetv3_large_100.ra_in1k/resolve/main/config.json"
    try:
        urlopen(card, timeout=20).close()
    except OSError as error:
        print(f"No download was tried: the model hub is out of reach ({error}).")
    else:
        teach_and_classify(app, "fast.handful", "--backbone=fast")


def main(out: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        app = App(out / "handful", Path(scratch))
        write_samples(app.folder)
        check_contents(app)
        teach_and_classify(app, _PROJECT, "--base=cifar100-resnet20")
        write_results(app)
        benchmark(app)
        serve(app)
        open_window(app)
        download(app)
    print(f"The app, of {megabytes(app.built):.0f} MB, works without Python.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
