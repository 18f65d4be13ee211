import dataclasses
import json
import re
import subprocess
import sys

import numpy as np
import onnx
import pytest

from handful.core.backbones.catalogue import resolve
from handful.core.backbones.loading import load_backbone
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.errors import HandfulError
from handful.core.export.classes_file import write_both
from handful.core.export.exporting import export_onnx
from handful.core.images.finding import find_classes
from handful.core.jobs import UNWATCHED
from handful.core.learning.learner import Learner
from handful.core.learning.method import METHODS
from handful.core.research.data.inputs import read_embeddings
from tests.core.export.in_openvino import assert_openvino_agrees
from tests.support.backbones import blotches
from tests.support.data import CHECKOUT

NAMES = ["=1+1", "<b>", "芒果", "a", "b", "c", "d", "e"]
CODES = ["0042", "", "A-7", "", "", "", "", ""]

# Nothing of Handful, nor any library but the three that the manual names, can be imported.
ONLY_THREE_LIBRARIES = """
import sys
sys.modules.update(dict.fromkeys(["handful", "onnx", "torch", "timm", "scipy", "sklearn"]))
"""


@pytest.fixture(scope="module")
def backbone(tiny_worded_backbone):
    return load_backbone(resolve(tiny_worded_backbone), may_download=False)


def learned_head(backbone, method, base):
    labels = np.repeat(np.arange(len(NAMES)), 12)
    pixels = 0.8 * blotches(len(NAMES), 56)[labels] + 0.2 * blotches(len(labels), 56, seed=1)
    embeddings = backbone.embed(pixels.astype(np.uint8))
    quick = {"episodes": 5, "meta_episodes": 5, "tuning_steps": 5}
    learner, old = Learner(dataclasses.replace(METHODS[method], **quick)), labels < base
    if base:
        learner.fit_base(embeddings[old], labels[old])
    learner.learn(embeddings[~old], labels[~old])
    return learner.head


@pytest.mark.parametrize(
    ("method", "base", "strictness"),
    [("default", 0, 0.5), ("default", 6, 0.7), ("cosine", 0, 0), ("eprc", 6, 0.9)],
)
def test_the_file_judges_a_batch_as_the_head_does(backbone, tmp_path, method, base, strictness):
    head, path = learned_head(backbone, method, base), tmp_path / "model.onnx"
    export_onnx(path, backbone, head, NAMES, strictness, [], codes=CODES)
    onnx.checker.check_model(path, full_check=True)
    assert str(CHECKOUT).encode() not in path.read_bytes()

    session, pixels = open_session(path), blotches(40, 56)
    scores, label, _ = session.run(None, {"images": pixels})
    app = head.judge(backbone.embed(pixels), strictness)
    np.testing.assert_allclose(scores, app.probabilities, atol=1e-3)
    assert label.tolist() == np.where(app.known, app.best, -1).tolist()
    assert label.max() >= 0 and (-1 in label or strictness < 0.7)
    metadata = session.get_modelmeta().custom_metadata_map
    assert (json.loads(metadata["classes"]), json.loads(metadata["codes"])) == (NAMES, CODES)
    beside = json.loads((tmp_path / "model.onnx.json").read_bytes())
    assert (beside["classes"], beside["codes"], beside["strictness"]) == (NAMES, CODES, strictness)
    if method == "default" and base:  # once, as compiling takes a second or two
        assert_openvino_agrees(path, pixels[:1], pixels[:8, :40])


@pytest.mark.parametrize("content", [b'{"classes": ["mine"]}', b"[1]", b"\xff not JSON", b""])
def test_the_names_replace_an_earlier_exports_and_no_other_file(tmp_path, content):
    path, beside = tmp_path / "model.onnx", tmp_path / "model.onnx.json"
    for name in ("old", "new"):
        write_both(path, name.encode(), {"classes": [name]})
    assert json.loads(beside.read_bytes())["classes"] == ["new"]
    beside.write_bytes(content)
    with pytest.raises(HandfulError, match="not from an export"):
        write_both(path, b"newer", {})
    assert (path.read_bytes(), beside.read_bytes()) == (b"new", content)


def test_a_file_that_disagrees_with_the_app_is_not_saved(backbone, tmp_path, monkeypatch):
    head, embed = learned_head(backbone, "cosine", 0), backbone.embed
    monkeypatch.setattr(backbone, "embed", lambda pixels: embed(255 - pixels))
    with pytest.raises(HandfulError, match="did not answer as the app does"):
        export_onnx(tmp_path / "model.onnx", backbone, head, NAMES, 0.5, [])
    assert not list(tmp_path.iterdir())


def test_the_manuals_example_gives_the_apps_labels_on_photos(quick_backbone, real_data, tmp_path):
    classes = find_classes([real_data("steel")])
    shots = [source for one in classes[:4] for source in one.train[:5]]
    photos = [source for one in classes for source in one.test[:6]]
    learner, names = Learner(METHODS["default"]), [one.name for one in classes[:4]]
    learner.learn(read_embeddings(quick_backbone, shots, UNWATCHED)[0], np.repeat(range(4), 5))
    pictures, path = [shot.read() for shot in shots[:3]], tmp_path / "steel.onnx"
    assert export_onnx(path, quick_backbone, learner.head, names, 0.5, pictures) == 6

    manual = (CHECKOUT / "docs" / "export.md").read_text("utf-8")
    script = ONLY_THREE_LIBRARIES + re.search("```python\n(.*?)```", manual, re.DOTALL)[1]
    command = [sys.executable, "-c", script, path, *(photo.path for photo in photos)]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    app = learner.head.judge(read_embeddings(quick_backbone, photos, UNWATCHED)[0])
    assert [line.rpartition(" ")[0] for line in printed.splitlines()] == [
        names[best] if known else "unknown" for best, known in zip(app.best, app.known, strict=True)
    ]
