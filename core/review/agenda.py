"""The order in which a run reads pictures: those that the user is looking at come first."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

FIRST_ROUND, GROWTH = 512, 8  # a round's files are all opened before any is read
SOON = 16  # pictures; the wanted ones are in good time if they lie among twice as many

# The paths that the user is looking at, or is about to. A new object whenever they change.
Wanted = Callable[[], Sequence[str]]


class Agenda:
    def __init__(self, due: Callable[[], Iterable[str]], wanted: Wanted) -> None:
        """`due` gives the paths to read, and may give others later."""
        self._due, self._wanted = due, wanted
        self._left: dict[str, None] = {}
        self._done: set[str] = set()
        self._followed: Sequence[str] | None = None
        self._size = FIRST_ROUND
        self.replan()

    def __len__(self) -> int:
        return len(self._left)

    @property
    def done(self) -> int:
        return len(self._done)

    def next_round(self) -> list[str]:
        paths = [*islice(self._left, self._size)]
        self._size *= GROWTH
        return paths

    def strike(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._left.pop(path, None)
            self._done.add(path)

    def replan(self) -> bool:
        """Follow the user. Returns whether the round in hand had better be dropped."""
        if (wanted := self._wanted()) is self._followed:
            return False
        begun, self._followed = self._followed is not None, wanted
        self._left |= {path: None for path in self._due() if path not in self._done}
        ahead = [path for path in wanted if path in self._left]
        if begun and {*ahead[:SOON]} <= {*islice(self._left, 2 * SOON)}:
            return False
        self._left, self._size = dict.fromkeys(ahead) | self._left, FIRST_ROUND
        return True
