"""A project file with its backbone, method and head decoded."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from handful.core.actions.embeddings import words_key
from handful.core.actions.looks import spec_in, through
from handful.core.actions.networks import Networks
from handful.core.actions.recent_heads import Outcome, RecentHeads
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.jobs import Job
from handful.core.learning import packing
from handful.core.learning.close.head import CloseHead
from handful.core.learning.close.lens import Lens
from handful.core.learning.close.packing import pack_lens, with_lens
from handful.core.learning.head import Head
from handful.core.learning.large.head import LargeHead
from handful.core.learning.large.packing import all_rows, new_rows, unpack_large_head
from handful.core.learning.method import Method
from handful.core.learning.scorecard import Scorecard
from handful.core.learning.spaces import Foundation
from handful.core.storage import fit_rows
from handful.core.storage.state import State
from handful.core.storage.store import Change, Store
from handful.core.storage.vectors import WORDS, VectorKey

PACKED = "packed"  # the kind of the two rows that hold a head and its scorecard whole
MOST_VECTORS = 20_000  # that are remembered


class Contents(Store):
    spec: BackboneSpec
    method: Method
    strictness: float
    credit: str
    scorecard: Scorecard
    is_scored: bool  # False between a migration and the scoring that follows it
    recent_heads: RecentHeads

    def __init__(self, file: Path, networks: Networks, destination: Path | None = None) -> None:
        self.networks = networks
        self._head: Head | None = None
        self._lens = Lens()  # the last head's, for the threads that embed
        self._foundation: Foundation | None = None
        self._vectors: dict[VectorKey, bytes] = {}
        super().__init__(file, destination)

    def backbone(self, job: Job, may_download: bool | None = None) -> Backbone:
        backbone = self.networks.loaded(self.spec) or self.networks.backbone(
            self.spec, self.array("weights"), job, may_download
        )
        if isinstance(self.spec, CloseSpec):
            self.head()
        return through(backbone, lambda: self._lens)

    def head(self) -> Head | None:
        if self._head is None and self.state.classes:
            with self._current():
                if (data := self.array("head")) is not None:
                    head = self._packed_head(data, self.state)
                else:
                    head = self._large_head(self._fit_rows(self.revision), self.state)
                close = isinstance(self.spec, CloseSpec)
                self._head = with_lens(head, self.array("lens") or b"") if close else head
        self._lens = self._head.lens if isinstance(self._head, CloseHead) else Lens()
        return self._head

    def foundation(self) -> Foundation:
        if self._foundation is None:
            with self._current():
                data = self.array("foundation")
                self._foundation = packing.unpack_foundation(data) if data else Foundation()
        return self._foundation

    def vectors(self, keys: Iterable[VectorKey]) -> dict[VectorKey, bytes]:
        if len(self._vectors) > MOST_VECTORS:
            self._vectors = {}
        keys = list(keys)
        self._vectors |= super().vectors(key for key in keys if key not in self._vectors)
        return {key: self._vectors[key] for key in keys if key in self._vectors}

    def kept_head(self, revision: int, state: State) -> LargeHead | Outcome | None:
        """What the file holds of the head at a revision, if the project was large then."""
        with self._current():
            if not (rows := self._fit_rows(revision)):
                return None
            if PACKED not in rows:
                return self._large_head(rows, state)
            head, scorecard = rows[PACKED]
            return self._packed_head(head, state), Scorecard.unpacked(scorecard, len(state.classes))

    def outdated_by(self, change: Change) -> bool:
        """Whether it would give every revision another head, as names that were read late do."""
        late = {key for key in change.embeddings if key.view == WORDS}
        names = (words_key(self.spec, row) for row in self.state.classes)
        return "foundation" in change.arrays or (bool(late) and not late.isdisjoint(names))

    def save(self, change: Change, outcome: Outcome) -> None:
        """Commit `change` with the head and the scorecard of its state."""
        (head, scorecard), outdates = outcome, self.outdated_by(change)
        large = isinstance(head, LargeHead)
        change.arrays["head"] = packing.pack_head(head) if head and not large else None
        change.arrays["scorecard"] = scorecard.packed() if head else None
        change.arrays["lens"] = pack_lens(head) if isinstance(head, CloseHead) else None
        self._add_fit_rows(change, head, outdates)
        self._head = head if self.commit(change) else None
        if outdates:
            self._forget()

    def commit(self, change: Change) -> bool:
        head = None if "head" in change.arrays else self._head
        if self._head is not None:
            self.recent_heads.add(self.revision, self.state, (self._head, self.scorecard))
        if change.label is not None:
            self.recent_heads.forget_after(self.revision)
        # What only redo needed is about to leave the file.
        drops = change.label is not None and self.redo_label is not None
        ours = super().commit(change)
        self._head = head if ours else None
        if drops:
            self._vectors = {}
        return ours

    def _add_fit_rows(self, change: Change, head: Head | None, outdates: bool) -> None:
        steps = change.label is not None or change.revision is not None
        alone, old = outdates or not steps, self._head
        with self._current() as database:
            kept = change.revision is not None and fit_rows.exist(database, change.revision)
            leaves_none = not fit_rows.exist(database, self.revision)
        if not isinstance(head, LargeHead):
            change.fit = None if kept else fit_rows.Rewrite(whole=True, alone=alone)
            return
        # A base's head, or an earlier format's, is not what fitting it again would give.
        if leaves_none and not alone and (packed := self.array("head")):
            rows = [(PACKED, 0, packed), (PACKED, 1, self.scorecard.packed())]
            change.parting_fit = fit_rows.Rewrite(rows, whole=True)
        if change.label and not alone and isinstance(old, LargeHead) and old.frame is head.frame:
            change.fit = fit_rows.Rewrite(new_rows(old, head))
        elif not kept:
            change.fit = fit_rows.Rewrite(all_rows(head), whole=True, alone=alone)

    def _fit_rows(self, revision: int) -> dict[str, list[bytes]]:
        with self._current() as database:
            return fit_rows.read(database, revision)

    def _packed_head(self, data: bytes, state: State) -> Head:
        return packing.unpack_head(data, self.method, self.foundation(), len(state.classes))

    def _large_head(self, rows: dict[str, list[bytes]], state: State) -> LargeHead:
        ids = np.array([row.id for row in state.classes], np.int64)
        return unpack_large_head(rows, self.method, self.foundation(), ids)

    def _decode(self, *, afresh: bool) -> None:
        self.spec = spec_in(self.settings)
        self.method = Method.from_record(self.settings["method"])
        self.strictness = float(self.settings["strictness"])
        self.credit = str(self.settings["credit"])
        classes, data = len(self.state.classes), self.array("scorecard")
        self.is_scored = data is not None or not classes
        self.scorecard = Scorecard.unpacked(data, classes) if data else Scorecard.blank(classes)
        self._head = None
        if afresh:
            self._forget()

    def _forget(self) -> None:
        self._foundation, self._vectors, self.recent_heads = None, {}, RecentHeads(self.spec)
