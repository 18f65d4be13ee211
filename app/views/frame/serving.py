"""Where the window keeps the endpoint's switch."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QWidget

from handful.app.controller import Controller
from handful.app.views.endpoint import EndpointPanel
from handful.app.widgets import dialogs
from handful.app.widgets.controls import button

TITLE = "Answer other programs"


class Serving(QObject):
    def __init__(self, window: QWidget, controller: Controller) -> None:
        super().__init__(window)
        self.panel = EndpointPanel(controller)
        self._dialog = dialogs.Dialog(window, TITLE, "Close", self.panel, width=620)
        self._dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        self._dialog.cancel_button.hide()
        # For the status bar: an endpoint must not run where nobody sees that it does.
        self.sign = button("Answering other programs", self.show, icon="done", look="status")
        self.sign.hide()
        self.panel.switched.connect(self.sign.setVisible)

    def show(self) -> None:
        self._dialog.open()
