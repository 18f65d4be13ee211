"""The exported model of a project that finds objects, against the project."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from handful.core.backbones.runtimes.graphs import UINT8, Graph
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.errors import HandfulError
from handful.core.export.objects import exporting
from handful.core.export.objects.cropping import cropped
from handful.core.project import Project
from tests.core.export.in_openvino import assert_openvino_agrees
from tests.support.objects import save_trays, tray

BLANK = Image.new("RGB", (320, 240), (140, 140, 140))


@pytest.fixture(scope="module")
def exported(tmp_path_factory, tiny_worded_backbone):
    """With crops, which a class that has only its name calls for."""
    folder = tmp_path_factory.mktemp("exported")
    with Project.create(
        folder / "p.handful", backbone=tiny_worded_backbone, look="objects"
    ) as project:
        project.teach(save_trays(folder / "trays", range(3)))
        project.teach_names("plum")
        assert project.export_onnx(folder / "m.onnx") == 3
        yield project, folder / "m.onnx"


def assert_alike(project, session, images):
    counts, boxes, labels, confidence, picture = session.run(None, {"images": np.stack(images)})
    names = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    for at, answer in enumerate(project.classify(images)):
        regions, own = [it for it in answer.regions if it.label], picture == at
        assert [names[label] for label in labels[own]] == [it.label for it in regions]
        assert counts[at].tolist() == [sum(it.label == one for it in regions) for one in names]
        np.testing.assert_allclose(confidence[own], [it.confidence for it in regions], atol=0.01)
        np.testing.assert_allclose(
            boxes[own].ravel(), np.ravel([it.box for it in regions]), atol=0.002
        )
    return counts.sum(axis=1).tolist()


def test_a_batch_is_counted_as_in_the_app(exported):
    project, path = exported
    session = open_session(path)
    assert assert_alike(project, session, [tray(20)[0], BLANK, tray(21, count=3)[0]]) == [5, 0, 3]
    assert assert_alike(project, session, [BLANK]) == [0]
    assert json.loads(path.with_suffix(".onnx.json").read_text())["classes"] == [
        "cherry",
        "pea",
        "plum",
    ]


def test_any_size_and_shape_is_tiled_as_in_the_app(exported):
    project, path = exported
    session = open_session(path)
    for grid, pitch in (((12, 1), 80), ((2, 7), 50), ((4, 3), 460)):
        assert assert_alike(project, session, [tray(22, grid=grid, pitch=pitch)[0]]) != [0]
    for size in ((1, 1), (3000, 2)):
        assert_alike(project, session, [BLANK.resize(size)])


@pytest.mark.parametrize("box", [(0, 0, 90, 70), (3.25, 40.5, 9, 70), (20.5, 1.75, 88, 30)])
def test_a_crop_has_pillows_pixels(box):
    pixels = np.random.default_rng(0).integers(0, 256, (70, 90, 3), np.uint8)
    g, (start, end) = Graph(), np.array(box, float).reshape(2, 2)[:, ::-1]
    crop = cropped(g, "picture", *map(g.constant, (start, end - start, [20, 24])))
    model = g.model({"picture": (UINT8, ["H", "W", 3])}, {crop: (UINT8, [1, 20, 24, 3])})
    ((found,),) = open_session(model.SerializeToString()).run(None, {"picture": pixels})
    expected = Image.fromarray(pixels).resize((24, 20), Image.Resampling.BICUBIC, box)
    np.testing.assert_array_equal(found, expected)


def test_openvino_agrees(exported):
    batches = [tray(20)[0], BLANK], [BLANK], [tray(22, grid=(6, 2))[0]]
    assert_openvino_agrees(exported[1], *map(np.stack, batches))


def test_a_model_that_answers_otherwise_is_not_saved(exported, tmp_path, monkeypatch):
    project, path = exported
    found_in = exporting.found_in

    def misnamed(*arguments):
        return replace(found := found_in(*arguments), classes=1 - found.classes)

    monkeypatch.setattr(exporting, "run_in_child", lambda *_, **__: path.read_bytes())
    monkeypatch.setattr(exporting, "found_in", misnamed)
    with pytest.raises(HandfulError, match="did not answer as the app does"):
        project.export_onnx(tmp_path / "m.onnx")
    assert not list(tmp_path.glob("m.onnx*"))
