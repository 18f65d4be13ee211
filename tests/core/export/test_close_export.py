"""A close look's exported model against the project."""

import numpy as np
import pytest
from PIL import Image

from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.project import Project
from tests.core.export.in_openvino import assert_openvino_agrees
from tests.support.backbones import blotches

SIZES = [(200, 200), (260, 150), (1500, 90), (70, 1200), (1300, 1400)]


def part(seed, spot=None, size=(200, 200)):
    """A faintly mottled surface, perhaps with a spot of colour."""
    image = Image.fromarray(110 + blotches(1, 64, seed)[0] // 8).resize(size)
    if spot:
        left, top = (np.random.default_rng(seed).uniform(0.1, 0.7, 2) * size).astype(int).tolist()
        image.paste(spot, (left, top, left + size[0] // 6, top + size[1] // 6))
    return image


def assert_exported_alike(project, path):
    project.export_onnx(path)
    session, backbone = open_session(path), project.load_backbone()
    inspects = project.snapshot().inspection is not None
    outputs = ["scores", "label", "familiarity", "box", *["verdict"] * inspects]
    assert [one.name for one in session.get_outputs()] == outputs
    labels = set()
    for seed, size in enumerate(SIZES, start=50):
        images = [part(seed, spot, size) for spot in (None, "red", "yellow")]
        scores, label, familiarity, box, *verdict = session.run(None, {"images": np.stack(images)})
        decoded = [one.reduce(max(min(size) // 1280, 1)) for one in images]
        app = project.head.judge(backbone.embed(np.stack(decoded)))
        np.testing.assert_allclose(scores, app.probabilities, atol=0.01)
        np.testing.assert_allclose(familiarity, app.familiarity, atol=0.01)
        np.testing.assert_allclose(box, app.boxes, atol=1e-5)
        assert label.tolist() == np.where(app.known, app.best, -1).tolist()
        assert [one.tolist() for one in verdict] == ([app.verdict.tolist()] if inspects else [])
        labels.update(label.tolist())
    return labels


@pytest.fixture
def close_project(tmp_path, tiny_worded_backbone):
    with Project.create(
        tmp_path / "p.handful", backbone=tiny_worded_backbone, look="close"
    ) as made:
        yield made


def test_good_parts_alone_flag_and_box_what_differs(close_project, tmp_path):
    close_project.teach([part(seed) for seed in range(5)], "good")
    assert assert_exported_alike(close_project, tmp_path / "m.onnx") == {0, -1}


@pytest.mark.parametrize("plain", ["good", "empty"])
def test_marked_classes_and_a_name_answer_alike(close_project, tmp_path, plain):
    for first, (name, spot) in enumerate({plain: None, "rust": "red", "ink": "blue"}.items()):
        close_project.teach([part(10 * first + seed, spot) for seed in range(4)], name)
    for example in close_project.examples("rust"):
        close_project.mark(example.id, [(0.2, 0.2, 0.6, 0.6)])
    close_project.teach_names(["green thing"])
    assert len(close_project.head.close.lens.probes)
    assert len(assert_exported_alike(close_project, tmp_path / "m.onnx")) > 1
    batches = (np.stack([part(9, "red", size)] * 2) for size in SIZES[1:4])
    assert_openvino_agrees(tmp_path / "m.onnx", *batches)
