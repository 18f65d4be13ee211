from contextlib import closing

import numpy as np

from handful.core.backbones.embedding_cache import EmbeddingCache

VALUE = np.arange(1000, dtype=np.float32)


def test_entries_last_and_runtimes_do_not_share_them(tmp_path):
    with closing(EmbeddingCache(tmp_path / "cache", "int8")) as cache:
        cache.add({b"a": VALUE})
    with closing(EmbeddingCache(tmp_path / "cache", "int8")) as cache:
        assert np.array_equal(cache.find(b"a"), VALUE) and cache.find(b"b") is None
    with closing(EmbeddingCache(tmp_path / "cache", "float16")) as cache:
        assert cache.find(b"a") is None


def test_the_oldest_entries_make_room(tmp_path):
    with closing(EmbeddingCache(tmp_path / "cache", "int8", limit=400_000)) as cache:
        for index in range(500):
            cache.add({b"%d" % index: VALUE})
        assert cache.find(b"0") is None and cache.find(b"499") is not None
    assert (tmp_path / "cache").stat().st_size < 450_000


def test_a_damaged_cache_starts_again(tmp_path):
    (tmp_path / "cache").write_bytes(b"damaged" * 1000)
    with closing(EmbeddingCache(tmp_path / "cache", "int8")) as cache:
        assert cache.find(b"a") is None
        cache.add({b"a": VALUE})
        assert cache.find(b"a") is not None


def test_a_cache_that_cannot_be_written_is_empty(tmp_path):
    (tmp_path / "file").touch()
    with closing(EmbeddingCache(tmp_path / "file" / "cache", "int8")) as cache:
        cache.add({b"a": VALUE})
        assert cache.find(b"a") is None
