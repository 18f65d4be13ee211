"""A project file with its backbone, method and head decoded."""

from collections.abc import Iterable
from pathlib import Path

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
from handful.core.learning.method import Method
from handful.core.learning.scorecard import Scorecard
from handful.core.learning.spaces import Foundation
from handful.core.storage.store import Change, Store
from handful.core.storage.vectors import VectorKey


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
                classes = len(self.state.classes)
                data = self.array("head") or b""
                head = packing.unpack_head(data, self.method, self.foundation(), classes)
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
        keys = list(keys)
        self._vectors |= super().vectors(key for key in keys if key not in self._vectors)
        return {key: self._vectors[key] for key in keys if key in self._vectors}

    def save(self, change: Change, outcome: Outcome) -> None:
        """Commit `change` with the head and the scorecard of its state."""
        head, scorecard = outcome
        change.arrays |= packing.pack_fit(head, scorecard)
        change.arrays["lens"] = pack_lens(head) if isinstance(head, CloseHead) else None
        if self._head is not None:
            self.recent_heads.add(self.state, (self._head, self.scorecard))
        names = (words_key(self.spec, row) for row in self.state.classes)
        outdates = "foundation" in change.arrays or any(key in change.embeddings for key in names)
        self._head = head if self.commit(change) else None
        if outdates:
            self._forget()

    def commit(self, change: Change) -> bool:
        head = None if "head" in change.arrays else self._head
        # What only redo needed is about to leave the file.
        drops = change.label is not None and self.redo_label is not None
        ours = super().commit(change)
        self._head = head if ours else None
        if drops:
            self._vectors = {}
        return ours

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
