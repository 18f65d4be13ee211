from contextlib import closing

import numpy as np

from handful.core.backbones.embedding_cache import EmbeddingCache, key_of

VALUE = np.arange(1000, dtype=np.float32)


def test_entries_last_and_neither_views_nor_runtimes_share_them(tmp_path):
    with closing(EmbeddingCache(tmp_path / "cache")) as cache:
        cache.add({key_of(b"a", "whole", "int8"): VALUE})
    with closing(EmbeddingCache(tmp_path / "cache")) as cache:
        assert np.array_equal(cache.find(key_of(b"a", "whole", "int8")), VALUE)
        for other in ((b"b", "whole", "int8"), (b"a", "part", "int8"), (b"a", "whole", "float")):
            assert cache.find(key_of(*other)) is None


def test_no_zeroed_block_gives_another_embedding(tmp_path):
    values = {b"%d" % index: VALUE + index for index in range(6)}
    with closing(EmbeddingCache(tmp_path / "cache")) as cache:
        cache.add(values)
    sound, lost = (tmp_path / "cache").read_bytes(), 0
    for start in range(0, len(sound), 512):
        path = tmp_path / f"cache-{start}"
        path.write_bytes(sound[:start] + bytes(512) + sound[start + 512 :])
        with closing(EmbeddingCache(path)) as cache:
            for key, value in values.items():
                if cache.find(key) is None:
                    lost += 1
                    cache.add({key: value})
                found = cache.find(key)
                assert found is None or np.array_equal(found, value)
    assert lost > 40


def test_the_oldest_entries_make_room(tmp_path):
    with closing(EmbeddingCache(tmp_path / "cache", limit=400_000)) as cache:
        for index in range(500):
            cache.add({b"%d" % index: VALUE})
        assert cache.find(b"0") is None and cache.find(b"499") is not None
    assert (tmp_path / "cache").stat().st_size < 450_000


def test_a_damaged_cache_starts_again(tmp_path):
    (tmp_path / "cache").write_bytes(b"damaged" * 1000)
    with closing(EmbeddingCache(tmp_path / "cache")) as cache:
        assert cache.find(b"a") is None
        cache.add({b"a": VALUE})
        assert cache.find(b"a") is not None


def test_a_cache_that_cannot_be_written_is_empty(tmp_path):
    (tmp_path / "file").touch()
    with closing(EmbeddingCache(tmp_path / "file" / "cache")) as cache:
        cache.add({b"a": VALUE})
        assert cache.find(b"a") is None
