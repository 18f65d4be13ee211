"""Under which keys a backbone's embeddings are stored."""

import numpy as np

from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.common.arrays import pack_vectors
from handful.core.common.results import Shot
from handful.core.storage.state import ClassRow
from handful.core.storage.vectors import SHEET, WHOLE, WORDS, VectorKey, words_digest


def picture_keys(spec: BackboneSpec, digest: bytes) -> list[VectorKey]:
    """One for each part of the picture's embedding, in the order of `spec.widths`.

    A close look keeps the picture's sheet instead, since its embedding follows the project.
    """
    if isinstance(spec, CloseSpec):
        return [VectorKey(digest, SHEET, spec.fingerprint)]
    if isinstance(spec, ObjectsSpec):  # its levels and crops are kept as a fit needs them
        return [VectorKey(digest, WHOLE, spec.fingerprint)]
    return [VectorKey(digest, WHOLE, network.fingerprint) for network in spec.networks]


def keyed(spec: BackboneSpec, digest: bytes, shot: Shot) -> dict[VectorKey, bytes]:
    if isinstance(spec, CloseSpec):
        return dict.fromkeys(picture_keys(spec, digest), shot.sheet)
    keys = picture_keys(spec, digest)
    parts = np.split(shot.embedding, np.cumsum(spec.widths)[: len(keys) - 1])
    return dict(zip(keys, map(pack_vectors, parts), strict=True))


def words_key(spec: BackboneSpec, row: ClassRow) -> VectorKey | None:
    if spec.words is None:
        return None
    return VectorKey(words_digest(row.name, row.description), WORDS, spec.words.fingerprint)


def networks_of(spec: BackboneSpec) -> set[str]:
    prints = {key.network for key in picture_keys(spec, b"")}
    return prints | {spec.words.fingerprint} if spec.words else prints
