"""The status bar: the work in hand with its progress, and what the project runs on."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from handful.app.controller import Controller
from handful.app.widgets.controls import button, icon_button
from handful.app.widgets.layout import STRETCH, holding, row
from handful.app.widgets.progress import SETTLE_MILLISECONDS, show_progress, stage_in_words
from handful.app.widgets.text import ElidedLabel, tooltip
from handful.app.worker import Task
from handful.core.common.gpu.checks import when_gpu_is_used, why_gpu_is_idle

if TYPE_CHECKING:
    from handful.core.backbones.backbone import Backbone


class StatusBar(QStatusBar):
    def __init__(self, controller: Controller, *signs: QWidget) -> None:
        super().__init__()
        self._controller = controller
        self._backbone: Backbone | None = None
        self._device = self._gpu_note = self._gpu_use = ""
        self._shown: Task | None = None
        self.setSizeGripEnabled(False)
        self.activity = ElidedLabel(look="small")
        self.engine_button = button(
            "Runs on this computer", self._explain_engine, icon="chip", look="flat"
        )
        self.cancel_button = icon_button("close", "Cancel (Ctrl+.)", self.cancel)
        self.gpu_button = button("GPU not used", self._explain_gpu, look="flat")
        self._bar = QProgressBar()
        self._bar.setFixedWidth(150)
        parts = (
            self._bar,
            self.cancel_button,
            self.activity,
            STRETCH,
            *signs,
            self.engine_button,
            self.gpu_button,
        )
        line = holding(row(*parts, spacing=6, margins=(10, 0, 10, 0)))
        line.setMinimumHeight(self.cancel_button.sizeHint().height())
        self.addPermanentWidget(line, 1)

        self._refresh_soon = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._refresh_soon.timeout.connect(self._refresh)
        for signal in (
            controller.worker.activity,
            controller.side_worker.activity,
            controller.project_changed,
        ):
            signal.connect(self._schedule)
        controller.backbone_loaded.connect(self._set_backbone)
        controller.project_closed.connect(self._set_backbone)
        self._refresh()

    def cancel(self) -> None:
        if self._shown is not None:
            self._shown.cancel()
            self._refresh()

    def _set_backbone(self, backbone: "Backbone | None" = None) -> None:
        self._backbone = backbone
        self._device = self._gpu_note = self._gpu_use = ""
        self._refresh()

    def _describe(self, backbone: "Backbone") -> None:
        """By now the worker has asked the driver, which can take a second."""
        networks = [network.spec for network in backbone.networks]
        self._device, self._gpu_note = backbone.device, why_gpu_is_idle(networks)
        self.gpu_button.setToolTip(tooltip(self._gpu_note))
        self._gpu_use = when_gpu_is_used(networks)

    def _explain_engine(self) -> None:
        snapshot, device = self._controller.open_snapshot, self._device.replace(" (int8)", "")
        where = f" on {device}" if device else ""
        method = "" if snapshot.method == "default" else f", with the {snapshot.method} method"
        network = f"The network is {snapshot.backbone_title}{where}{method}."
        self._controller.notify(
            f"No picture leaves this computer. {network} {self._gpu_use}".strip(), "accent"
        )

    def _explain_gpu(self) -> None:
        self._controller.notify(self._gpu_note, "accent")

    def _schedule(self) -> None:
        if not self._refresh_soon.isActive():
            self._refresh_soon.start()

    def _refresh(self) -> None:
        if self._backbone and self._backbone.device != self._device:  # new, or its GPU has failed
            self._describe(self._backbone)
        controller, snapshot = self._controller, self._controller.snapshot
        everything = controller.worker.tasks + controller.side_worker.tasks
        tasks = [task for task in everything if task.title and not task.abandoned]
        self._shown = task = tasks[0] if tasks else None
        self._bar.setVisible(task is not None)
        self.cancel_button.setVisible(task is not None)
        if task is None:
            self.activity.setText(f"All changes saved in {snapshot.path.name}" if snapshot else "")
        else:
            show_progress(self._bar, task)
            more = f"{len(tasks) - 1} more to do" if len(tasks) > 1 else ""
            self.activity.setText(
                " · ".join(filter(None, (task.title, stage_in_words(task), more)))
            )
        self.activity.setToolTip(tooltip(str(snapshot.path) if snapshot else ""))
        self.engine_button.setVisible(snapshot is not None)
        self.gpu_button.setVisible(snapshot is not None and bool(self._gpu_note))
