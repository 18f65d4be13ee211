"""Under which keys a backbone's embeddings are stored."""

import numpy as np

from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import Floats, pack_vectors
from handful.core.storage.state import ClassRow
from handful.core.storage.vectors import WHOLE, WORDS, VectorKey, words_digest


def picture_keys(spec: BackboneSpec, digest: bytes) -> list[VectorKey]:
    """One for each part of the picture's embedding, in the order of `spec.widths`."""
    return [VectorKey(digest, WHOLE, network.fingerprint) for network in spec.networks]


def keyed(spec: BackboneSpec, digest: bytes, embedding: Floats) -> dict[VectorKey, bytes]:
    parts = np.split(embedding, np.cumsum(spec.widths)[:-1])
    return dict(zip(picture_keys(spec, digest), map(pack_vectors, parts), strict=True))


def words_key(spec: BackboneSpec, row: ClassRow) -> VectorKey | None:
    if spec.words is None:
        return None
    return VectorKey(words_digest(row.name, row.description), WORDS, spec.words.fingerprint)


def networks_of(spec: BackboneSpec) -> set[str]:
    return {one.fingerprint for one in (*spec.networks, spec.words) if one is not None}
