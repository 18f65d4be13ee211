"""A machine with an NVIDIA card that Handful may not be able to use."""

import sys
from importlib.machinery import ModuleSpec

import pytest

from handful.app.cli.main import main
from handful.core.backbones.catalogue import resolve
from handful.core.backbones.loading import load_backbone
from handful.core.common import processor
from tests.support.window import click, settle

GPU_MODULE = "handful.core.backbones.runtimes.gpu"


@pytest.fixture
def install_torch(tmp_path, monkeypatch):
    """The driver runs CUDA 12, and whatever imports the GPU's runtime fails."""
    monkeypatch.delenv("HANDFUL_DEVICE", raising=False)
    monkeypatch.setattr(processor, "_fitted_gpu", lambda: processor._Gpu("NVIDIA", 12))
    monkeypatch.setattr(processor, "_gpu_failures", [])
    monkeypatch.setitem(sys.modules, GPU_MODULE, None)
    spec = ModuleSpec("torch", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr(processor, "find_spec", lambda name: spec)

    def install(cuda):
        (tmp_path / "version.py").write_text(f"cuda: str | None = {cuda!r}")
        monkeypatch.setattr(processor, "has_torch", lambda: cuda != "no torch")

    return install


@pytest.mark.parametrize(
    ("cuda", "advice"),
    [("no torch", "Python package"), (None, "for the CPU only"), ("13.0", "Update the driver")],
)
def test_a_torch_that_cannot_help_is_not_imported(install_torch, two_colours, capsys, cuda, advice):
    install_torch(cuda)
    assert not processor.may_have_gpu()
    assert main(["info", str(two_colours)]) == 0
    assert advice in capsys.readouterr().err


def test_a_torch_that_fails_gives_way_to_the_cpu(install_torch, tiny_backbone, caplog):
    install_torch("12.8")
    assert processor.may_have_gpu()
    assert load_backbone(resolve(tiny_backbone), may_download=False).device == "CPU (int8)"
    assert "could not be started" in processor.why_gpu_is_idle() in caplog.text
    assert not processor.may_have_gpu()


def test_nothing_is_said_of_a_gpu_that_was_turned_off(install_torch, monkeypatch):
    install_torch(None)
    monkeypatch.setenv("HANDFUL_DEVICE", "cpu")
    assert processor.why_gpu_is_idle() == ""


def test_the_status_bar_says_why(install_torch, window, two_colours):
    install_torch(None)
    assert not window.status.gpu_button.isVisible()
    window.controller.open_project(two_colours)
    settle(window)
    click(window.status.gpu_button)
    assert "for the CPU only" in window.toast.label.text()
