import threading
import zipfile

import numpy as np
import pytest
from PIL import Image

from handful.core.backbones import embedding
from handful.core.backbones.catalogue import resolve
from handful.core.backbones.embedding import embed_sources
from handful.core.backbones.loading import load_backbone
from handful.core.common.child import run_in_child
from handful.core.errors import Cancelled, HandfulError
from handful.core.images.finding import find_images
from handful.core.images.sources import Source
from handful.core.jobs import UNWATCHED, Job
from tests.support.backbones import blotches
from tests.support.gpu import Fatal


@pytest.fixture
def backbone(tiny_backbone):
    return load_backbone(resolve(tiny_backbone), may_download=False)


@pytest.fixture
def sources(tmp_path):
    """Pictures that no other test has put in the cache."""
    paths = [tmp_path / f"{index:02}.png" for index in range(60)]
    for path, pixels in zip(paths, blotches(60, 56, abs(hash(tmp_path))), strict=True):
        Image.fromarray(pixels).save(path)
    return [Source(str(path)) for path in paths]


def everything(*arguments, **options):
    return [item for batch in embed_sources(*arguments, **options) for item in batch]


def test_results_come_in_order_and_a_bad_file_stops_nothing(backbone, sources):
    sources[7] = Source("notes.jpg", b"not a picture")
    steps = []
    results = everything(backbone, sources, Job(steps.append), pictures=True, thumbnails=True)
    assert [result.source for result in results] == sources
    assert [index for index, result in enumerate(results) if result.error] == [7]
    assert results[7].embedding is None and results[8].picture and results[8].thumbnail
    alone = backbone.embed(np.array(Image.open(sources[8].path))[None])[0]
    assert np.array_equal(results[8].embedding, alone)
    assert (steps[-1].done, steps[-1].total) == (60, 60)


def test_the_cache_follows_content_and_not_names(backbone, sources, monkeypatch):
    first = everything(backbone, sources)
    monkeypatch.setattr(
        backbone.networks[0], "embed", lambda pixels, **_: np.ones((len(pixels), 192), "f")
    )
    (copy,) = everything(backbone, [Source("copy", sources[3].read())], thumbnails=True)
    assert np.array_equal(copy.embedding, first[3].embedding) and copy.thumbnail
    assert (everything(backbone, sources[:1], cache=False)[0].embedding == 1).all()
    Image.new("RGB", (9, 9), "red").save(sources[0].path)
    assert (everything(backbone, sources[:1])[0].embedding == 1).all()


def test_a_paused_run_lets_another_through_and_cancelling_leaves_no_threads(
    backbone, sources, monkeypatch
):
    monkeypatch.setattr(embedding, "LARGEST_BATCH", 1)
    job = Job()
    paused = embed_sources(backbone, sources, job)
    assert len(next(paused)) < len(sources)
    assert everything(backbone, sources[-1:])[0].embedding is not None
    job.cancel.set()
    with pytest.raises(Cancelled):
        list(paused)
    assert not [t for t in threading.enumerate() if t.name.startswith("embedding")]


def test_decoding_in_processes_gives_the_same(backbone, sources, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(sources.pop().path, "one.png")
    sources += [*find_images([tmp_path / "more.zip"]), Source(str(tmp_path / "gone.png"))]
    in_threads = everything(backbone, sources, cache=False)
    monkeypatch.setattr(embedding, "WORTH_PROCESSES", 1)
    monkeypatch.setattr(backbone.networks[0], "on_gpu", True)
    for ours, theirs in zip(everything(backbone, sources), in_threads, strict=True):
        assert ours.error == theirs.error and np.array_equal(ours.embedding, theirs.embedding)


def test_a_child_that_dies_gets_a_message():
    with pytest.raises(HandfulError, match="background process stopped"):
        run_in_child(print, Fatal(), stage="Working", job=UNWATCHED)


def test_a_network_is_not_run_again_beside_another(
    backbone, tiny_worded_backbone, sources, monkeypatch
):
    alone = everything(backbone, sources[:4])
    both = load_backbone(resolve(tiny_worded_backbone), may_download=False)
    expected = both.embed(np.array(Image.open(sources[1].path))[None])[0]
    monkeypatch.setattr(both.networks[1], "embed", None)
    together = everything(both, sources[:4])
    assert np.array_equal(together[1].embedding, expected)
    assert np.array_equal(together[1].embedding[32:], alone[1].embedding)
