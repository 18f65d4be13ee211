import subprocess
import sys

import numpy as np
import pytest

from handful.core.backbones.catalogue import CATALOGUE, needs_download, resolve
from handful.core.backbones.downloads.parts import index_of, reader_of
from handful.core.backbones.downloads.weights import WrongWeights
from handful.core.backbones.embedding import pixels_of
from handful.core.backbones.families.siglip import TOKEN_TABLE, framed
from handful.core.backbones.words import Words, load_words
from handful.core.common.arrays import unit
from handful.core.errors import HandfulError
from tests.support.backbones import save_tiny_siglip
from tests.support.data import CHECKOUT


@pytest.fixture(scope="module")
def words(tiny_worded_backbone):
    return load_words(resolve(tiny_worded_backbone), may_download=False)


def test_a_text_is_cut_ended_and_padded():
    assert framed([7, 8], 5) == [7, 8, 1, 0, 0]
    assert framed([7] * 9, 4) == [7, 7, 7, 1]


def test_a_name_embeds_alike_however_it_was_typed(words):
    typed = ["café red", " CAFE\u0301\u00a0\tRed\n", "ｃａｆé red", "cafe green"]
    first, second, third, other = words.embed(typed)
    assert np.array_equal(first, second) and np.array_equal(first, third)
    assert not np.allclose(first, other, atol=0.01)


def test_any_text_gives_a_usable_embedding(words):
    found = words.embed(["", "芒果", "\udcff\0", "long " * 100_000])
    assert found.shape == (4, 32) and found.dtype == np.float32 and np.isfinite(found).all()
    assert words.embed([]).shape == (0, 32)


def test_a_text_is_embedded_once(words, monkeypatch):
    first = words.embed(["a blue thing"])
    monkeypatch.delattr(Words, "_embed_one")
    assert np.array_equal(words.embed(["a blue thing"]), first)


def test_a_backbone_without_words_names_those_with_them(tiny_backbone):
    with pytest.raises(HandfulError, match="Choose default or accurate"):
        load_words(resolve(tiny_backbone), may_download=True)


def test_a_zeroed_row_of_the_token_table_is_noticed(tmp_path):
    spec = resolve(str(save_tiny_siglip(tmp_path, seed=1)))
    words, file = load_words(spec, may_download=False), spec.words.weights.kept
    index, base = index_of(reader_of(file))
    with file.open("r+b") as stream:
        stream.seek(base + index[TOKEN_TABLE]["data_offsets"][0])
        stream.write(bytes(512))
    with pytest.raises(WrongWeights, match="damaged copy has been removed"):
        words.embed(["red"])


def test_words_need_no_torch(words, tiny_worded_backbone):
    script = f"""
import sys, main
from handful.core.backbones.catalogue import resolve
from handful.core.backbones.words import load_words
load_words(resolve({tiny_worded_backbone!r}), may_download=False).embed(["never seen before"])
assert not {{"torch", "onnx"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=CHECKOUT, check=True)


def test_real_names_meet_their_pictures(request):
    from PIL import Image

    if needs_download(CATALOGUE["default"].words):
        pytest.skip("needs SigLIP 2's half for words, which is too large to fetch for a test")
    backbone, colours = request.getfixturevalue("default_backbone"), ["red", "green", "blue"]
    names = load_words(backbone.spec, may_download=False).embed([f"A {c} square." for c in colours])
    pixels = np.stack([pixels_of(Image.new("RGB", (64, 64), c), 224) for c in colours])
    cosines = unit(backbone.networks[backbone.spec.worded].embed(pixels)) @ unit(names).T
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2]
