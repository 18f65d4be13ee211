from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

from handful.core.backbones.catalogue import CATALOGUE, resolve
from handful.core.backbones.close.graph import _add_zoom
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.embedding import embed_sources
from handful.core.backbones.loading import load_backbone
from handful.core.backbones.runtimes.graphs import FLOAT, UINT8, Graph
from handful.core.backbones.runtimes.onnx_runtime import open_session
from handful.core.backbones.runtimes.torch_modules import build_module
from handful.core.backbones.spec import Tap
from handful.core.common.arrays import unit
from handful.core.common.sheets import RECIPES, Sheet
from handful.core.errors import HandfulError
from handful.core.images.sources import Source, source_of
from tests.support.backbones import blotches, save_tiny_dinov2


@pytest.fixture(scope="module")
def backbone(tiny_worded_backbone):
    return load_backbone(CloseSpec.of(resolve(tiny_worded_backbone)), may_download=False)


def everything(backbone, sources, **options):
    return [item for batch in embed_sources(backbone, sources, **options) for item in batch]


def test_a_close_look_has_the_plain_record_and_other_embeddings():
    plain = CATALOGUE["default"]
    spec = CloseSpec.of(CloseSpec.of(plain))
    assert spec.to_record() == plain.to_record() and spec.plain == plain
    assert spec.fingerprint != plain.fingerprint
    assert (spec.wholes, spec.depth, spec.grid, spec.square) == ((768, 384), 384, 24, 672)
    assert CloseSpec.of(CATALOGUE["quick"]).grid == 28
    with pytest.raises(HandfulError, match="needs DINOv2"):
        CloseSpec.of(CATALOGUE["fast"])


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    """With a block to spare after that of the patches."""
    folder = save_tiny_dinov2(tmp_path_factory.mktemp("weights") / "deep", depth=4)
    return CloseSpec.of(resolve(str(folder)))


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_class_token_is_that_of_the_enlarged_network(deep, recipe):
    backbone, small = (
        load_backbone(replace(deep, recipe=recipe), may_download=False),
        blotches(1, 98),
    )
    sheet = backbone.sheet(Image.fromarray(small[0].repeat(2, axis=0).repeat(2, axis=1)))
    spec = replace(deep.patch_network, side=98, taps=(Tap("class", 4),))
    expected = build_module(spec, spec.weights.kept)(torch.tensor(small)).numpy()
    assert (unit(expected) @ unit(sheet.whole[None]).T).item() > 0.999
    assert sheet.attention.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("size", "grid", "spot"),
    [((240, 240), (6, 6), 19), ((1440, 40), (1, 36), 30), ((40, 1440), (36, 1), 11)],
)
def test_patches_are_in_the_pictures_own_order(backbone, size, grid, spot):
    image, (row, column) = Image.new("RGB", size, "grey"), divmod(spot, grid[1])
    before = backbone.sheet(image)
    image.paste("red", (40 * column, 40 * row, 40 * column + 40, 40 * row + 40))
    after = backbone.sheet(image)
    assert after.grid == grid
    assert np.linalg.norm(after.vectors() - before.vectors(), axis=1).argmax() == spot


def test_stopping_at_the_patches_gives_the_same_patches(deep):
    backbone = load_backbone(replace(deep, recipe=3), may_download=False)
    image = Image.fromarray(blotches(1, 200)[0])
    whole, short = backbone.sheet(image), backbone.sheet(image, patches_only=True)
    assert np.array_equal(whole.patches, short.patches)
    assert (whole.patches_only, short.patches_only) == (False, True)
    assert short.whole.shape == whole.whole.shape


def test_the_zoom_goes_to_the_heaviest_blob():
    g, spec = Graph(), CloseSpec.of(CATALOGUE["quick"])
    _add_zoom(g, "planes", spec)
    inputs = {"planes": (FLOAT, [1, 3, 784, 784]), "attention": (FLOAT, [784])}
    session = open_session(
        g.model(inputs, {"zoomed": (UINT8, [1, 224, 224, 3])}).SerializeToString()
    )
    planes, attention = np.zeros((1, 3, 784, 784), "f"), np.zeros((28, 28), "f")
    planes[0, 0, 5 * 28 : 8 * 28, 20 * 28 : 23 * 28], attention[5:8, 20:23] = 200, 9
    attention[25, 2] = 12
    (zoomed,) = session.run(None, {"planes": planes, "attention": attention.ravel()})
    red = np.argwhere(zoomed[0, :, :, 0] > 100)
    assert (*red.min(axis=0), *red.max(axis=0)) == (64, 64, 159, 159)


def test_a_file_is_looked_at_once_and_its_sheet_is_stored_exactly(backbone, monkeypatch):
    sources = [source_of(Image.fromarray(blotches(1, 700)[0])), Source("bad", b"text")]
    good, bad = everything(backbone, sources, pictures=True)
    assert bad.error and bad.embedding is None
    sheet = Sheet.unpacked(good.sheet, 96, 36, 64, RECIPES[3])
    assert np.array_equal(sheet.whole, good.embedding)

    monkeypatch.setattr(backbone.sheet_network, "outputs", None)
    viewer = SimpleNamespace(patches_only=False, glimpse=lambda one: one.attention)
    again = everything(replace(backbone, viewer=lambda: viewer), sources)[0]
    assert np.array_equal(again.embedding, sheet.attention) and not again.sheet
