"""A review's images in memory: everything but the embeddings, which stay in the file."""

from collections.abc import Mapping, Sequence

import numpy as np

from handful.core.common.arrays import Floats, Ints
from handful.core.learning.head import Head
from handful.core.review.results import MATCHES, Results, Status
from handful.core.storage.review_table import Entry, Outcome


class Ledger:
    """The table at one version, with the answers of the project at one revision."""

    def __init__(
        self,
        version: str,
        entries: Sequence[Entry],
        backbone: str,
        revision: int,
        names: Sequence[str],
    ) -> None:
        self.version, self.backbone, self.revision = version, backbone, revision
        self.names = tuple(names)
        self.ids = np.array([entry.id for entry in entries], np.int64)
        self.paths = tuple(entry.path for entry in entries)
        self._rows = {path: row for row, path in enumerate(self.paths)}
        self._digests = [entry.digest for entry in entries]
        self._errors = [entry.error for entry in entries]
        self.status = np.array([_first_status(entry, backbone) for entry in entries], np.int64)
        self._nearest = np.full((len(entries), MATCHES), -1, np.int64)
        self._chances = np.zeros((len(entries), MATCHES), np.float32)
        self._familiarity = np.zeros(len(entries), np.float32)

    def holds(self, path: str) -> bool:
        return path in self._rows

    def enter(self, outcomes: Sequence[Outcome]) -> Ints:
        """Note what reading gave. Returns the rows of those that now need judging."""
        rows = np.array([self._rows[outcome.path] for outcome in outcomes], np.int64)
        for row, outcome in zip(rows.tolist(), outcomes, strict=True):
            self._digests[row], self._errors[row] = outcome.digest, outcome.error
            self.status[row] = Status.UNREADABLE if outcome.embedding is None else Status.UNKNOWN
        return rows[self.status[rows] == Status.UNKNOWN]

    def judge(self, rows: Ints, embeddings: Floats, head: Head, strictness: float) -> None:
        verdicts = head.judge(embeddings, strictness)
        left, each = verdicts.probabilities.copy(), np.arange(len(rows))
        for rank in range(min(MATCHES, left.shape[1])):  # quicker than sorting every class
            best = left.argmax(axis=1)
            self._nearest[rows, rank], self._chances[rows, rank] = best, left[each, best]
            left[each, best] = -1
        self._familiarity[rows] = verdicts.familiarity
        self.status[rows] = np.where(verdicts.known, Status.PREDICTED, Status.UNKNOWN)

    def results(self, decisions: Mapping[bytes, str]) -> Results:
        """Decisions may be newer than the answers, and name classes that those never knew."""
        names = tuple(dict.fromkeys((*self.names, *decisions.values())))
        places = {name: place for place, name in enumerate(names)}
        taught: dict[bytes | None, int] = {key: places[name] for key, name in decisions.items()}
        decided = np.array([taught.get(digest, -1) for digest in self._digests], np.int64)
        answered = np.where(self.status == Status.PREDICTED, self._nearest[:, 0], -1)
        status = np.where(decided >= 0, Status.DECIDED, self.status)
        confidence = self._chances[:, 0]
        certainty = np.select(
            [status == Status.PREDICTED, status == Status.UNKNOWN],
            # Among few classes even an unknown look-alike has a confident nearest one.
            [confidence, np.minimum(confidence, 0.5)],
            default=10 - status,
        )
        return Results(
            revision=self.revision,
            names=names,
            paths=self.paths,
            digests=tuple(self._digests),
            errors=tuple(self._errors),
            status=status,
            label=np.where(decided >= 0, decided, answered),
            nearest=self._nearest.copy(),
            chances=self._chances.copy(),
            familiarity=self._familiarity.copy(),
            order=np.argsort(certainty, kind="stable"),
            included=np.ones(len(self.paths), bool),
        )


def _first_status(entry: Entry, backbone: str) -> Status:
    if entry.error is not None:
        return Status.UNREADABLE
    return Status.UNKNOWN if entry.backbone == backbone else Status.WAITING
