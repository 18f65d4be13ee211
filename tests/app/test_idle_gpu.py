"""A machine with an NVIDIA card that Handful may not be able to use."""

from importlib.machinery import ModuleSpec

import pytest

from handful.app.cli.main import main
from handful.core.backbones.runtimes.routing import routed
from handful.core.common.gpu import presence
from tests.support.backbones import blotches
from tests.support.gpu import unsupported
from tests.support.window import click, settle, wait_until


@pytest.fixture
def install_torch(card, tmp_path, monkeypatch):
    """The driver runs CUDA 12."""
    monkeypatch.setattr(presence, "_fitted_gpu", lambda: presence.Gpu("NVIDIA GPU", 12080))
    spec = ModuleSpec("torch", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr(presence, "find_spec", lambda name: spec)

    def install(cuda):
        (tmp_path / "version.py").write_text(f"__version__ = '2.9'\ncuda: str | None = {cuda!r}")
        monkeypatch.setattr(presence, "has_torch", lambda: cuda != "no torch")

    return install


@pytest.mark.parametrize(
    ("cuda", "advice"),
    [("no torch", "Python package"), (None, "--upgrade"), ("13.0", "Update the driver")],
)
def test_a_torch_that_cannot_help_is_not_imported(install_torch, two_colours, capsys, cuda, advice):
    install_torch(cuda)
    assert not presence.may_have_gpu()
    assert main(["info", str(two_colours)]) == 0
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spoil", "words"), [(unsupported, "no kernel image"), (lambda out: out, "103 pictures")]
)
def test_info_says_what_the_check_found(two_colours, gpu, pile, capsys, spoil, words):
    gpu.spoil = spoil
    assert main(["classify", str(two_colours), str(pile / "red 0.png")]) == 0
    capsys.readouterr()
    assert main(["info", str(two_colours)]) == 0
    assert words in capsys.readouterr().err


def test_nothing_is_said_of_a_gpu_that_was_turned_off(install_torch, monkeypatch):
    install_torch(None)
    monkeypatch.setenv("HANDFUL_DEVICE", "cpu")
    assert presence.obstacle() == ""


def test_the_status_bar_says_why(install_torch, window, two_colours):
    install_torch(None)
    assert not window.status.gpu_button.isVisible()
    window.controller.open_project(two_colours)
    settle(window)
    click(window.status.gpu_button)
    assert "for the CPU only" in window.toast.label.text()


def test_the_status_bar_follows_a_gpu_that_fails_at_work(two_colours, gpu, window):
    status = window.status
    window.controller.open_project(two_colours)
    settle(window)
    click(status.engine_button)
    assert "on CPU and Test GPU" in window.toast.label.text() and not status.gpu_button.isVisible()
    assert "103 pictures" in window.toast.label.text()
    gpu.spoil = unsupported
    window.controller.submit(
        "Working",
        lambda project, _: routed(project.load_backbone(), 1000, 8).embed(blotches(1, 56)),
    )
    wait_until(status.gpu_button.isVisible)
    click(status.gpu_button)
    assert "no kernel image" in window.toast.label.text()
    click(status.engine_button)
    assert "on CPU." in window.toast.label.text()
