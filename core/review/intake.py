"""Putting one drop on the list: whole, or in lots so that the first can be answered at once."""

import math
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress

from handful.core.errors import Cancelled, HandfulError
from handful.core.jobs import Job
from handful.core.review.arrivals import Moves, batch_name
from handful.core.review.running import Runner
from handful.core.storage.review_table import Arrival, ReviewTable

FIRST_LOT, GROWTH, LARGEST_LOT = 64, 8, 8192
TURN_SECONDS = 0.02

Lots = Generator[list[str] | None, None, None]


class Intake:
    """All that it takes makes one batch, or joins the latest that is called `batch`."""

    def __init__(self, runner: Runner, table: ReviewTable, job: Job, batch: str = "") -> None:
        self._runner, self._table, self._moves, self._name = runner, table, Moves(job), batch
        named = (one.number for one in runner.ledger().batches if batch and one.name == batch)
        self._number = max(named, default=None)
        self._roots: dict[str | None, None] = {}
        self._taken: set[str] = set()
        self._new: list[str] = []

    def follow(self, arrivals: Sequence[Arrival]) -> int:
        """Give listed images their new places among these. Returns how many had one."""
        ledger = self._runner.ledger()
        newcomers = [one for one in arrivals if one.path not in ledger.rows]
        earlier = (entry for entry in ledger.entries if entry.path not in self._taken)
        if moves := self._moves.among(earlier, newcomers):
            self._table.move(moves)
        return len(moves)

    def take(self, arrivals: Sequence[Arrival]) -> list[str]:
        self.follow(arrivals)
        paths, rows = [one.path for one in arrivals], self._runner.ledger().rows
        self._new += (path for path in paths if path not in rows)
        self._taken.update(paths)
        self._roots |= dict.fromkeys(one.root for one in arrivals)
        name = self._name or batch_name(self._taken, self._roots)
        self._number = self._runner.add(arrivals, name, self._number)
        return paths

    def in_lots(self, arrivals: Iterable[Arrival]) -> Lots:
        """If it is stopped, what it has listed goes again: a part could pass for the whole."""
        lot: list[Arrival] = []
        # No turn is given up before the first lot, or a later drop's could overtake it.
        size, due = FIRST_LOT, math.inf
        try:
            for arrival in arrivals:
                if len(lot) == size:
                    yield self.take(lot)
                    lot, size = [], min(GROWTH * size, LARGEST_LOT)
                    due = time.monotonic() + TURN_SECONDS
                elif time.monotonic() > due:
                    yield None
                    due = time.monotonic() + TURN_SECONDS
                lot.append(arrival)
            paths = self.take(lot)
        except (Cancelled, GeneratorExit, HandfulError):
            with suppress(HandfulError):
                self._runner.remove(self._new)
            raise
        yield paths
