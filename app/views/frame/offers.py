"""A strip that offers what would make the open project better, until the user declines."""

from functools import partial

from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.settings import decline, is_declined
from handful.app.views.frame.project_settings import change_look, change_network
from handful.app.views.start.samples import is_sample
from handful.app.views.teach.words import with_words
from handful.app.widgets.layout import column
from handful.app.widgets.notices import Banner, Offer
from handful.core.common.snapshots import Snapshot


class Offers(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._shown = ""
        self.banner = Banner()
        self.setLayout(column(self.banner, margins=(20, 14, 20, 0)))
        self.banner.dismissed.connect(self._decline)
        self.banner.offer_button.clicked.connect(self._refresh)
        controller.project_changed.connect(self._refresh)
        controller.snapshot_changed.connect(self._refresh)
        self.hide()

    def _offers(self, snapshot: Snapshot) -> dict[str, tuple[str, Offer]]:
        offers: dict[str, tuple[str, Offer]] = {}
        if snapshot.offered_look:
            look = partial(change_look, self, self._controller)
            offers["look"] = snapshot.offered_look, ("Look closely…", look)
        if snapshot.offered_backbone and snapshot.classes:
            offers["backbone"] = (
                "Another network is usually more accurate. See how it does on your pictures.",
                ("Compare…", partial(change_network, self, self._controller)),
            )
        if snapshot.words_missing and len(snapshot.classes) > 1:
            offers["words"] = (
                "The names of your classes can improve the answers. That takes one more download.",
                ("Use the names…", self._load_words),
            )
        return offers

    def _refresh(self) -> None:
        snapshot, self._shown = self._controller.snapshot, ""
        if snapshot is not None and not is_sample(snapshot.path):
            for key, (text, offer) in self._offers(snapshot).items():
                if not is_declined(snapshot.path, key):
                    self._shown = key
                    self.banner.say(text, "accent", offer)
                    break
        self.setVisible(bool(self._shown))

    def _decline(self) -> None:
        decline(self._controller.open_snapshot.path, self._shown)
        self.hide()

    def _load_words(self) -> None:
        done = partial(self._controller.notify, "The names of the classes now count.")
        with_words(self, self._controller, done)
