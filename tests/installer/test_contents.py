import pytest
from PIL import Image

from installer import contents, freezing, macos
from installer.environment import libraries
from installer.icon import write_icon


def test_torch_is_neither_installed_for_the_app_nor_taken_when_it_is_there():
    assert not [line for line in libraries() if line.startswith(("torch", "timm"))]
    excluded = set(contents.excluded_modules())
    assert {"torch", "torchvision", "timm", "onnxscript", "sympy", "readline"} <= excluded
    assert not excluded & {"handful", "numpy", "onnx", "PySide6", "huggingface_hub", "google"}


def test_modules_that_are_imported_by_name_and_the_manual_go_in(tmp_path):
    data = {source for source, _ in contents.stage_package(tmp_path / "source")}
    assert str(tmp_path / "source" / "handful" / "docs" / "app.md") in data
    assert {
        "handful",
        "handful.app.cli.teach",
        "handful.app.views.camera.feed",
        "handful.core.backbones.families.siglip",
    } <= set(contents.modules(tmp_path / "source"))


def test_a_folder_that_is_no_earlier_build_is_not_replaced(tmp_path):
    (tmp_path / "handful").mkdir()
    (tmp_path / "handful" / "notes.txt").touch()
    with pytest.raises(SystemExit, match="is in the way"):
        freezing.build(tmp_path)
    assert (tmp_path / "handful" / "notes.txt").exists()


def test_macos_is_told_of_the_camera_and_of_projects():
    assert "camera" in macos.INFO["NSCameraUsageDescription"]
    (document,), (kind,) = (
        macos.INFO[key] for key in ("CFBundleDocumentTypes", "UTExportedTypeDeclarations")
    )
    assert document["LSItemContentTypes"] == [kind["UTTypeIdentifier"]]
    assert kind["UTTypeTagSpecification"] == {"public.filename-extension": ["handful"]}


@pytest.mark.parametrize("suffix", ["ico", "icns"])
def test_the_icon_shows_the_logo(tmp_path, suffix):
    with Image.open(write_icon(tmp_path / f"logo.{suffix}")) as icon:
        red, green, blue, alpha = icon.convert("RGBA").getpixel((icon.width // 2, icon.height // 9))
        assert icon.width >= 256
    assert alpha == 255
    assert blue > red > green
