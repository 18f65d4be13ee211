"""Everyday work as in the standalone app: no torch, in any process, and nothing prepared yet."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from handful.core.learning.method import METHODS
from handful.core.research.training.pipeline import Training, train_backbone
from tests.support.backbones import save_mobilenet
from tests.support.data import CHECKOUT
from tests.support.datasets import write_dataset
from tests.support.projects import class_folders

EACH_COMMAND = """
import contextlib, io, json, sys, main
from handful.app.cli.main import main as handful
for command in json.load(sys.stdin):
    with contextlib.redirect_stdout(said := io.StringIO()), contextlib.redirect_stderr(said):
        status = handful(command)
    print(json.dumps([status, said.getvalue()]))
"""


@pytest.fixture
def run(tmp_path):
    """Runs commands in one process, and gives what each said."""
    path = os.pathsep.join(map(str, [CHECKOUT / "tests" / "support" / "without_torch", CHECKOUT]))
    class_folders(tmp_path / "base", ("red", "green", "blue"), 12)
    class_folders(tmp_path / "more", ("yellow",), 3)

    def ran(*commands, status=0):
        commands = [it.split() if isinstance(it, str) else list(map(str, it)) for it in commands]
        done = subprocess.run(
            [sys.executable, "-c", EACH_COMMAND],
            input=json.dumps(commands),
            env=os.environ | {"PYTHONPATH": path, "HANDFUL_HOME": str(tmp_path / "home")},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        statuses, said = zip(*map(json.loads, done.stdout.splitlines()), strict=True)
        assert set(statuses) == {status}, said
        return said

    return ran


def daily(project):
    return (
        f"teach {project} more",
        f"sort {project} base/red",
        f"export {project} {project}.onnx",
        f"classify {project} more/yellow/0.png --format jsonl",
    )


def best(said):
    return [json.loads(text)["best"] for text in said if text.startswith("{")]


def test_a_folder_becomes_a_base_by_every_method(run, tiny_backbone):
    commands = []
    for method in METHODS:
        commands += [
            ["new", f"{method}.handful", "--from=base", f"--method={method}"],
            f"classify {method}.handful base/green/0.png --format jsonl",
        ]
        commands[-2].append(f"--backbone={tiny_backbone}")
    assert best(run(*commands)) == ["green"] * len(METHODS)


def test_every_kind_of_network_teaches_sorts_and_exports(run, tmp_path, tiny_worded_backbone):
    said = run(
        ["new", "fast.handful", "--backbone", save_mobilenet(tmp_path / "mobilenet")],
        "new offline.handful --base cifar100-resnet20",
        ["new", "worded.handful", "--backbone", tiny_worded_backbone],
        ["new", "close.handful", "--backbone", tiny_worded_backbone, "--look=close"],
        "teach worded.handful --name pink",
        "teach close.handful base/red",
        *(it for name in ("fast", "offline", "worded", "close") for it in daily(f"{name}.handful")),
    )
    assert best(said) == ["yellow"] * 4


def test_a_project_of_the_first_release_opens(run, tmp_path):
    saved = CHECKOUT / "tests" / "core" / "storage" / "version_1" / "colours.handful"
    shutil.copy(saved, tmp_path)
    assert "red" in run("info colours.handful")[0]


def test_a_training_run_is_benchmarked(run, tmp_path):
    data = write_dataset(tmp_path / "data", classes=4, train=6, test=2)
    settings = ("epochs=1", "scale=0.25", "side=16", "episodes=5")
    train_backbone(Training(data, tmp_path / "run", settings=settings))
    (said,) = run("benchmark data --backbone run --draws 2 --method feature-transform tca logistic")
    assert "logistic" in said


def test_what_needs_torch_says_how_to_get_it(run, tmp_path):
    config = save_mobilenet(tmp_path / "other") / "config.json"
    config.write_text(config.read_text().replace("mobilenetv3", "tf_mobilenetv3"))
    said = run(
        "train base run",
        "new a.handful --backbone resnet18.a1_in1k",
        "new b.handful --backbone other",
        *(f"benchmark base --method {rival}" for rival in ("grand", "fine-tuning", "icarl")),
        status=1,
    )
    assert all("needs PyTorch" in text and "pip install" in text for text in said)
    assert not (tmp_path / "run").exists()
