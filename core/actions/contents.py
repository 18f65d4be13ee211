"""A project file with its backbone, method and head decoded."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from handful.core.actions.embeddings import words_key
from handful.core.actions.looks import spec_in, through
from handful.core.actions.networks import Networks
from handful.core.actions.objects.detector import Detector
from handful.core.actions.recent_heads import Outcome, RecentHeads
from handful.core.backbones.backbone import Backbone
from handful.core.backbones.close.spec import CloseSpec
from handful.core.backbones.objects.backbone import ObjectsBackbone
from handful.core.backbones.objects.spec import ObjectsSpec
from handful.core.backbones.spec import BackboneSpec
from handful.core.jobs import Job
from handful.core.learning import packing
from handful.core.learning.base_layers import Base
from handful.core.learning.close.lens import Lens
from handful.core.learning.head import Head
from handful.core.learning.method import Method
from handful.core.learning.out_of_fold import Fit
from handful.core.learning.scorecard import Scorecard
from handful.core.storage import fit_rows
from handful.core.storage.state import State
from handful.core.storage.store import Change, Store
from handful.core.storage.vectors import WORDS, VectorKey

MOST_VECTORS = 20_000  # that are remembered


class Contents(Store):
    spec: BackboneSpec
    method: Method
    strictness: float
    credit: str
    scorecard: Scorecard
    is_fitted: bool  # False between a migration and the fit that follows it
    recent_heads: RecentHeads

    def __init__(self, file: Path, networks: Networks, destination: Path | None = None) -> None:
        self.networks = networks
        self._fit: Fit | None = None
        self._lens = Lens()  # the last head's, for the threads that embed
        self._detector: Detector | None = None  # likewise
        self._base: Base | None = None
        self._vectors: dict[VectorKey, bytes] = {}
        super().__init__(file, destination)

    def backbone(self, job: Job, may_download: bool | None = None) -> Backbone:
        backbone = self.networks.loaded(self.spec) or self.networks.backbone(
            self.spec, self.array("weights"), job, may_download
        )
        if isinstance(self.spec, CloseSpec | ObjectsSpec):
            self.head()
        if isinstance(backbone, ObjectsBackbone):
            return replace(backbone, detector=lambda: self._detector)
        return through(backbone, lambda: self._lens)

    def fit(self) -> Fit | None:
        if self._fit is None and self.state.classes:
            with self._current():
                if (data := self.array("head")) is not None:
                    self._fit = packing.unpack_fit(data, self.base(), len(self.state.classes))
                elif (kept := self.kept_fit(self.revision, self.state)) is None:
                    raise LookupError("The head is missing.")
                else:
                    self._fit = kept
        self._lens = close.lens if (close := self._fit and self._fit.head.close) else Lens()
        look, known = self._fit and self._fit.objects, self._detector
        if not (self._fit and look and look.finder):
            self._detector = None
        elif not (known and known.look is look and known.state is self.state):
            self._detector = Detector(self._fit.head, look, look.finder, self.state)
        return self._fit

    def detector(self) -> Detector | None:
        """None unless the project finds objects, and has been shown some."""
        self.fit()
        return self._detector

    def head(self) -> Head | None:
        return fit.head if (fit := self.fit()) else None

    def base(self) -> Base:
        if self._base is None:
            with self._current():
                data = self.array("foundation")
                self._base = packing.unpack_base(data) if data else ()
        return self._base

    def vectors(self, keys: Iterable[VectorKey]) -> dict[VectorKey, bytes]:
        if len(self._vectors) > MOST_VECTORS:
            self._vectors = {}
        keys = list(keys)
        self._vectors |= super().vectors(key for key in keys if key not in self._vectors)
        return {key: self._vectors[key] for key in keys if key in self._vectors}

    def kept_fit(self, revision: int, state: State) -> Fit | None:
        """What the file holds of the head at a revision, if the project was large then."""
        with self._current() as database:
            rows = fit_rows.read(database, revision)
            return packing.fit_of_rows(rows, self.base(), len(state.classes)) if rows else None

    def outdated_by(self, change: Change) -> bool:
        """Whether it would give every revision another head, as names that were read late do."""
        late = {key for key in change.embeddings if key.view == WORDS}
        names = (words_key(self.spec, row) for row in self.state.classes)
        return "foundation" in change.arrays or (bool(late) and not late.isdisjoint(names))

    def save(self, change: Change, outcome: Outcome) -> None:
        """Commit `change` with the head and the scorecard of its state."""
        (fit, scorecard), outdates = outcome, self.outdated_by(change)
        change.arrays["head"] = packing.pack_fit(fit) if fit and not fit.budget else None
        change.arrays["scorecard"] = scorecard.packed() if fit else None
        change.fit = self._rewrite(change, fit, outdates)
        self._fit = fit if self.commit(change) else None
        if outdates:
            self._forget()

    def commit(self, change: Change) -> bool:
        fit = None if "head" in change.arrays else self._fit
        if self._fit is not None:
            self.recent_heads.add(self.revision, self.state, Outcome(self._fit, self.scorecard))
        if change.label is not None:
            self.recent_heads.forget_after(self.revision)
        # What only redo needed is about to leave the file.
        drops = change.label is not None and self.redo_label is not None
        ours = super().commit(change)
        self._fit = fit if ours else None
        if drops:
            self._vectors = {}
        return ours

    def _rewrite(self, change: Change, fit: Fit | None, outdates: bool) -> fit_rows.Rewrite | None:
        alone = outdates or (change.label is None and change.revision is None)
        with self._current() as database:
            if change.revision is not None and fit_rows.exist(database, change.revision):
                return None
        if not (fit and fit.budget):
            return fit_rows.Rewrite(whole=True, alone=alone)
        if change.label and not alone and fit.budget.updates:
            return fit_rows.Rewrite(packing.rows_of_fit(fit, self.fit()))
        return fit_rows.Rewrite(packing.rows_of_fit(fit), whole=True, alone=alone)

    def _decode(self, *, afresh: bool) -> None:
        self.spec = spec_in(self.settings)
        self.method = Method.from_record(self.settings["method"])
        self.strictness = float(self.settings["strictness"])
        self.credit = str(self.settings["credit"])
        classes, data = len(self.state.classes), self.array("scorecard")
        self.is_fitted = data is not None or not classes
        self.scorecard = Scorecard.unpacked(data, classes) if data else Scorecard.blank(classes)
        self._fit = None
        if afresh:
            self._forget()

    def _forget(self) -> None:
        self._base, self._vectors, self.recent_heads = None, {}, RecentHeads(self.spec)
