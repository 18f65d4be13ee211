"""The patches and crops that a fit needs: from the project, or else made and added to it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import cycle, product, zip_longest
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from handful.core.actions.objects.taught import WHOLE, TaughtPicture
from handful.core.backbones.embedding import STAGE
from handful.core.backbones.embedding_cache import cache_file
from handful.core.backbones.objects.backbone import ObjectsBackbone
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.common import pyramids
from handful.core.common.arrays import Floats, pack_vectors, unpack_vectors
from handful.core.common.processor import side_by_side
from handful.core.common.pyramids import PATCH_SIDE, SIDES, Pyramid
from handful.core.images.collage import MOST_PIECES, SIDE, collage
from handful.core.images.decoding import decode
from handful.core.images.labels.pixels import upright_size
from handful.core.images.sources import Source
from handful.core.jobs import Job
from handful.core.storage.database import damaged
from handful.core.storage.state import State
from handful.core.storage.store import Store
from handful.core.storage.vectors import VectorKey

if TYPE_CHECKING:
    from handful.core.actions.refitting import Fitter

SIZED_PICTURES = 8  # that say how sharp a project's pictures are
FEW_BOXES, PATCHES_FOR_FEW = 8, 2.5  # so few must each be seen in more detail
AMONG_OTHERS = 0.4  # the size that a thing which fills its picture is looked for at

LEVEL, COLLAGE, MEMBERS = "level", "collage", "collage members"
PIECE = np.dtype([("digest", "V16"), ("box", "<f4", 4)])

T = TypeVar("T")


class Collage(NamedTuple):
    pyramid: Pyramid
    boxes: Floats
    members: list[bytes]  # the digest of the picture in each box


def level_key(spec: ObjectsSpec, digest: bytes, side: int, view: str) -> VectorKey:
    return VectorKey(digest, f"{view} {side}", spec.fingerprint)


def crop_key(spec: ObjectsSpec, digest: bytes, box: Sequence[float]) -> VectorKey:
    return VectorKey(
        digest, "crop " + " ".join(f"{np.float32(it):.4f}" for it in box), spec.fingerprint
    )


def keys_of(spec: ObjectsSpec, state: State) -> list[VectorKey]:
    """All that may be stored of the pictures."""
    keys = [
        level_key(spec, *one) for one in product(state.learned_digests, SIDES, (LEVEL, COLLAGE))
    ]
    keys += [VectorKey(digest, MEMBERS, spec.fingerprint) for digest in state.learned_digests]
    crops = ((row.digest, box) for row in state.learned for box in (*row.boxes, WHOLE))
    return keys + [crop_key(spec, *one) for one in crops]


def seed_of(digest: bytes) -> int:
    return int.from_bytes(digest[:4])


def in_turns(lists: Sequence[Sequence[T]]) -> list[T]:
    """The first of each, then the second of each, and so on."""
    return [one for turn in zip_longest(*lists) for one in turn if one is not None]


class Features:
    def __init__(self, fitter: "Fitter", spec: ObjectsSpec, job: Job) -> None:
        self._fitter, self._spec, self._job = fitter, spec, job

    def sides(self, pictures: Sequence[TaughtPicture]) -> tuple[int, ...]:
        """The levels that their boxes call for."""
        sizes = defaultdict(list)
        for picture in pictures:
            each = pyramids.sizes_of(picture.boxes).tolist()
            for label, size in zip(picture.labels.tolist(), each, strict=True):
                sizes[label].append(size if size < 1 else AMONG_OTHERS)
        finest = sorted(pictures, key=lambda one: pyramids.sizes_of(one.boxes).min(initial=1))
        sharpness = max(map(self._sharpness, finest[:SIZED_PICTURES]))
        few = sum(map(len, sizes.values())) <= FEW_BOXES
        fewest = PATCHES_FOR_FEW if few else pyramids.FEWEST_PATCHES
        return pyramids.sides_for(map(np.array, sizes.values()), sharpness, fewest)

    def levels(self, pictures: Sequence[TaughtPicture], sides: Sequence[int]) -> list[Pyramid]:
        """A picture keeps the levels that it has, unless its own boxes call for others."""
        found, lacking = list[Pyramid](), []
        for at, picture in enumerate(pictures):
            whole = WHOLE in picture.said.boxes
            wanted, own = SIDES[:1] if whole else sides, set[int]()
            if len(picture.boxes) and not whole:
                own = {*pyramids.sides_for([pyramids.sizes_of(picture.boxes)])} & {*sides}
            found.append(self._stored(picture.digest, wanted))
            if picture.rows[0].source and not (found[at] and own <= found[at].keys()):
                lacking.append((at, [side for side in wanted if side not in found[at]]))

        def look(backbone: ObjectsBackbone, at: int, copy: bytes, more: list[int]) -> Pyramid:
            image, quiet = (
                cache(partial(decode, copy, more[-1] * PATCH_SIDE)),
                Job(cancel=self._job.cancel),
            )
            alone = len(lacking) == 1
            return backbone.pyramid(
                pictures[at].digest, image, more, cache_file(), alone=alone, job=quiet
            )

        self._keep(found, pictures, lacking, self._made(look, pictures, lacking), LEVEL)
        return found

    def collages(
        self, wholes: Sequence[TaughtPicture], count: int, sides: Sequence[int]
    ) -> list[Collage]:
        """Each of the first pictures of one thing has a collage of itself and some others."""
        owners, pool = wholes[:count], [one.digest for one in wholes if one.rows[0].source]
        keys = [VectorKey(one.digest, MEMBERS, self._spec.fingerprint) for one in owners]
        found = [self._stored(one.digest, sides, COLLAGE) for one in owners]
        stored, lacking, images = self._fitter.vectors(keys), [], {}
        decoded = cache(lambda digest: decode(self._copy(digest), SIDE // 2))
        for at, (key, one) in enumerate(zip(keys, owners, strict=True)):
            if not found[at] and one.digest in pool:
                others = np.random.default_rng(seed_of(one.digest)).permutation(len(pool))
                shown = [one.digest, *(pool[it] for it in others[: MOST_PIECES - 1])]
                images[at], boxes = collage([*map(decoded, shown)], seed_of(one.digest))
                pieces = np.array([*zip(cycle(shown), boxes, strict=False)], PIECE)
                stored[key] = self._fitter.unsaved.embeddings[key] = pieces.tobytes()
                lacking.append((at, list(sides)))

        def look(backbone: ObjectsBackbone, at: int, _: bytes, more: list[int]) -> Pyramid:
            return {side: backbone.level(images[at], side, alone=False) for side in more}

        self._keep(found, owners, lacking, self._made(look, owners, lacking), COLLAGE)
        each = (np.frombuffer(stored.get(key, b""), PIECE) for key in keys)
        return [
            Collage(pyramid, pieces["box"], pieces["digest"].tolist())
            for pyramid, pieces in zip(found, each, strict=True)
            if pyramid and len(pieces)
        ]

    def crops(
        self, pictures: Sequence[TaughtPicture], homes: Sequence[int], boxes: Floats
    ) -> Floats:
        """[N, width]. NaN for a box of a base model that was never seen as a crop."""
        if not (width := sum(self._spec.widths[:-1])):
            return np.zeros((len(boxes), 0), np.float32)
        keys = [
            crop_key(self._spec, pictures[at].digest, box)
            for at, box in zip(homes, boxes, strict=True)
        ]
        stored, lacking = self._fitter.vectors(keys), defaultdict(list)
        for row, (at, key) in enumerate(zip(homes, keys, strict=True)):
            if key not in stored and pictures[at].rows[0].source:
                lacking[at].append(row)

        def look(backbone: ObjectsBackbone, at: int, copy: bytes, rows: list[int]) -> Floats:
            return backbone.crops(
                decode(copy, backbone.copy_side), boxes[rows], alone=len(lacking) == 1
            )

        for rows, crops in zip(
            lacking.values(), self._made(look, pictures, [*lacking.items()]), strict=True
        ):
            made = {keys[row]: pack_vectors(crop) for row, crop in zip(rows, crops, strict=True)}
            self._fitter.unsaved.embeddings.update(made)
            stored |= made
        none = np.full(width, np.nan, np.float16).tobytes()
        return unpack_vectors(b"".join(stored.get(key, none) for key in keys), width)

    def _keep(
        self,
        found: list[Pyramid],
        pictures: Sequence[TaughtPicture],
        lacking: Sequence[tuple[int, list[int]]],
        made: Sequence[Pyramid],
        view: str,
    ) -> None:
        for (at, _), levels in zip(lacking, made, strict=True):
            found[at] = dict(sorted({**found[at], **levels}.items()))
            for side, level in levels.items():
                key = level_key(self._spec, pictures[at].digest, side, view)
                self._fitter.unsaved.embeddings[key] = pyramids.packed(level)

    def _made(
        self,
        look: Callable[[ObjectsBackbone, int, bytes, list[int]], T],
        pictures: Sequence[TaughtPicture],
        wanted: Sequence[tuple[int, list[int]]],
    ) -> list[T]:
        if not wanted:
            return []
        backbone = self._fitter.store.networks.backbone(self._spec, None, self._job)
        assert isinstance(backbone, ObjectsBackbone)
        tasks = [(at, self._copy(pictures[at].digest), some) for at, some in wanted]
        return side_by_side(lambda task: look(backbone, *task), tasks, self._job, STAGE)

    def _stored(self, digest: bytes, sides: Sequence[int], view: str = LEVEL) -> Pyramid:
        keys, store = (
            {side: level_key(self._spec, digest, side, view) for side in sides},
            self._fitter.store,
        )
        # Past the store's memory of vectors, which these would fill.
        unsaved, stored = self._fitter.unsaved.embeddings, Store.vectors(store, keys.values())
        each = ((side, unsaved.get(key) or stored.get(key)) for side, key in keys.items())
        try:
            return {side: pyramids.unpacked(data, self._spec.depth) for side, data in each if data}
        except ValueError as error:
            raise damaged(store.path) from error

    def _sharpness(self, picture: TaughtPicture) -> float:
        """The side in pixels of a square of its area, as far as the project has them."""
        if not picture.rows[0].source:
            return max(self._stored(picture.digest, SIDES), default=0) * PATCH_SIDE
        if WHOLE in picture.said.boxes:
            return SIDE  # of its collage
        width, height = upright_size(Source("", self._copy(picture.digest))) or (0, 0)
        return (width * height) ** 0.5

    def _copy(self, digest: bytes) -> bytes:
        unsaved = self._fitter.unsaved.pictures.get(digest)
        return unsaved.picture if unsaved else self._fitter.store.picture(digest)
