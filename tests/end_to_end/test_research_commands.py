import json
import os
import socket
import subprocess
import sys

import pytest
from PIL import Image

from handful.app.cli.main import main
from handful.core.backbones.catalogue import needs_download
from handful.core.project import Project
from handful.core.research.training.runs import Run
from tests.support.data import CHECKOUT
from tests.support.datasets import TOY_EPRC, write_dataset


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("colours"))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    """Trained by two processes under torchrun, on the CPU and over loopback."""
    folder = tmp_path_factory.mktemp("run")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    command = [CHECKOUT / "main.py", "train", data, folder, "--method=eprc", "--set", *TOY_EPRC]
    loopback = next(name for _, name in socket.if_nameindex() if name.lower().startswith("lo"))
    environment = os.environ | {"HANDFUL_DEVICE": "cpu", "GLOO_SOCKET_IFNAME": loopback}
    done = subprocess.run([*torchrun, *command], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == [str(folder / "base.handful")]
    return Run(folder)


def test_two_processes_share_each_batch(run):
    first, *_, last = run.losses()
    assert first.hardware == "2 x CPU"
    assert first.steps == 40 // 8  # as one process would take, with 8 images in 4 rotations
    assert (last.phase, last.steps) == ("Meta-training", 2)  # 3 episodes, two at a time


def test_the_base_model_starts_a_project_that_learns_a_new_class(run, data, tmp_path):
    with Project.create(tmp_path / "mine.handful", base=run.base_file) as project:
        assert project.snapshot().method == "eprc"
        project.teach(data / "train" / "class 6")
        answers = project.classify([data / "test" / "class 6", data / "test" / "class 1"])
    assert [answer.best for answer in answers] == ["class 6"] * 4 + ["class 1"] * 4


def test_a_base_model_benchmarks_as_its_run_does(run, data, capsys):
    figures = []
    for backbone in (run.folder, run.base_file):
        options = ["--backbone", str(backbone), "--method=eprc", "--draws=2", "--format=json"]
        assert main(["benchmark", str(data), *options]) == 0
        figures.append(json.loads(capsys.readouterr().out)["curves"][0]["sessions"])
    assert figures[0] == figures[1]


def test_benchmark_writes_its_table_figures_and_charts(data, tiny_backbone, tmp_path, capsys):
    options = ["--backbone", tiny_backbone, "--ways=2", "--draws=2", "--out", str(tmp_path)]
    assert main(["benchmark", str(data), *options]) == 0
    assert capsys.readouterr().out == (tmp_path / "benchmark.txt").read_text("utf-8")
    curves = json.loads((tmp_path / "benchmark.json").read_bytes())["curves"]
    assert [curve["method"] for curve in curves] == ["default", "cosine"]
    for chart in ("accuracy", "collapse", "heatmaps"):
        with Image.open(tmp_path / f"benchmark-{chart}.png") as image:
            assert image.getcolors(16) is None


def test_an_unreadable_image_is_named_while_the_rest_are_scored(tmp_path, tiny_backbone, capsys):
    data = write_dataset(tmp_path, 3, 2, 2, ordered=False)
    (data / "test" / "class 0" / "1.png").write_bytes(b"cut short")
    assert main(["benchmark", str(data), "--backbone", tiny_backbone, "--draws=1"]) == 1
    output = capsys.readouterr()
    assert "5 test images" in output.out
    assert "1.png" in output.err


def test_the_bundled_resnet_carries_its_weights_and_its_test_figure(tmp_path):
    with Project.create(tmp_path / "offline.handful", base="cifar100-resnet20") as project:
        snapshot = project.snapshot()
        assert not needs_download(project.backbone_spec)
    assert (len(snapshot.classes), snapshot.method) == (60, "feature-transform")
    assert snapshot.sessions[0].all.value > 0.7
