"""The banner over the list: how it is ordered for now, or what it lacks."""

import hashlib
from collections.abc import Callable

from handful.app.settings import settings
from handful.app.views.classify.errands import Errands
from handful.app.views.classify.lens import Lens
from handful.app.views.classify.summary import missing_words
from handful.app.widgets.notices import Banner, Offer
from handful.app.widgets.text import counted
from handful.core.review.results import Results, Status

DISMISSED = "dismissed on Classify"
UNTAUGHT = (
    "Nothing is taught yet. Select pictures and choose New class, "
    "or let Handful group them for you to name."
)
NO_SPECIES = (
    "Nothing is taught yet. Paste a list of the species that you expect, one a line. "
    "Or choose Review ▸ Discover, and name the groups."
)
LOOKING_OVER = "The most doubtful come first. If one shows an animal, press “Not empty”."


class Notices(Banner):
    def __init__(self, errands: Errands) -> None:
        super().__init__()
        self._errands = errands
        self._lens: Lens | None = None
        self.dismissed.connect(self._put_away)

    def follow(self, results: Results, lens: Lens | None, at_empty: bool) -> None:
        self._lens = lens
        if lens is not None:
            self.say(lens.words(results), "classify", ("Back to all", self._put_away))
        elif _worth_saying(missing := missing_words(results)):
            self.say(missing, "warning", self._lasting("Locate…", self._errands.locate))
        elif at_empty:
            self.say(LOOKING_OVER, "classify")
        elif results.files.trapped.any() and not results.classes:
            self.say(NO_SPECIES, "accent", self._lasting("Species…", self._errands.name_classes))
        elif len(results) and not results.classes and results.finds_objects:
            self.say("Nothing is taught yet. Double-click a picture, and box a few things in it.")
        elif len(results) and not results.classes:
            self.say(UNTAUGHT, "accent", self._lasting("Discover", self._errands.discover))
        elif (empty := results.count(Status.EMPTY)) and _worth_saying(
            aside := f"Set aside, as nothing came into view: {counted(empty, 'frame')}."
        ):
            self.say(aside, "accent", ("Look them over", self._errands.show_empty))
        else:
            self.hide()

    def _lasting(self, text: str, errand: Callable[[], object]) -> Offer:
        """A banner hides as its button is pressed, but what this one says may still hold."""

        def run() -> None:
            self.show()
            errand()

        return text, run

    def _put_away(self) -> None:
        if self._lens is not None:
            self._errands.lens_chosen.emit(None)
        elif not self.label.text().startswith("Nothing is taught"):
            settings().setValue(DISMISSED, _gist(self.label.text()))


def _gist(notice: str) -> str:
    """A notice may name a folder, which has no place in the settings."""
    return hashlib.sha256(notice.encode()).hexdigest()[:12]


def _worth_saying(notice: str) -> bool:
    """Pictures deleted on purpose are mentioned until that is dismissed, not at every start."""
    return bool(notice) and settings().value(DISMISSED) != _gist(notice)
