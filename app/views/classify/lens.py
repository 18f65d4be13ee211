"""A passing order of the pictures in place of the usual: a search's, or the spot check's."""

from dataclasses import dataclass

import numpy as np

from handful.core.common.arrays import Ints
from handful.core.review.checking import spot_check_of
from handful.core.review.results import Results


@dataclass(frozen=True, eq=False)
class Search:
    sought: str
    ids: Ints  # the closest first

    def rows(self, results: Results) -> Ints:
        ids = self.ids[np.isin(self.ids, results.ids[results.included])]
        return np.searchsorted(results.ids, ids)

    def start(self, results: Results) -> int:
        return 0

    def words(self, results: Results) -> str:
        return f"The closest to {self.sought} come first."


class SpotChecking:
    def rows(self, results: Results) -> Ints:
        return np.fromiter(results.drawn, np.int64)

    def start(self, results: Results) -> int:
        """The place of the first that is yet to be verified."""
        check = spot_check_of(results)
        return check.paths.index(check.left[0]) if check and check.left else 0

    def words(self, results: Results) -> str:
        if (check := spot_check_of(results)) is None:
            return "The pictures of the spot check are no longer on the list."
        advice = " They were picked at random. Confirm each that is right, and correct the others."
        return f"{check}{advice if check.left else ''}"


Lens = Search | SpotChecking
