"""What to benchmark."""

from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit, QWidget

from handful.app.views.research.fields import FolderField, choice, number, titled
from handful.app.widgets import dialogs
from handful.app.widgets.layout import STRETCH, column, holding, row
from handful.app.widgets.text import Label, tooltip
from handful.core.backbones.catalogue import CATALOGUE
from handful.core.errors import HandfulError
from handful.core.research.benchmark.contenders import CONTENDERS, USUAL
from handful.core.research.benchmark.runner import Benchmark
from handful.core.research.data.protocol import Protocol
from handful.core.storage.bases import bundled_bases

ANOTHER = ""


class BenchmarkForm(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.data = FolderField("benchmark/data", "Folder of the data set")
        self.backbone = choice(
            [
                *((f"{spec.title} ({name})", name) for name, spec in CATALOGUE.items()),
                *((it.title, it.name) for it in bundled_bases() if it.backbone not in CATALOGUE),
                ("A training run…", ANOTHER),
            ]
        )
        self.backbone.setCurrentIndex(self.backbone.findData("default"))
        self.backbone.activated.connect(self._choose_run)
        self.methods = {name: QCheckBox(name) for name in CONTENDERS}
        boxes = QGridLayout()
        boxes.setSpacing(4)
        for place, (name, box) in enumerate(self.methods.items()):
            box.setChecked(name in USUAL)
            box.setToolTip(tooltip(CONTENDERS[name]))
            boxes.addWidget(box, place // 2, place % 2)
        self.base_classes = number(-1, -1, 100_000, "Usual")
        self.ways = number(0, 0, 100_000, "Usual")
        self.shots = number(Protocol.shots, 0, 100_000, "Names")
        self.draws = number(Protocol.draws, 1, 100)
        self.seed = number(Protocol.seed, 0, 2**31 - 1)
        self.names = QCheckBox("Use the classes' names")
        self.names.setChecked(Benchmark.names)
        self.names.setToolTip(
            tooltip(
                "Only the default method can, on a backbone that understands words. "
                "Untick this to compare like with like."
            )
        )
        self.settings = QLineEdit(placeholderText="name=value name=value")
        self.validation = QCheckBox("Score a validation split")
        self.validation.setToolTip(
            tooltip("A fifth of the training images stands in for the test images. Tune on this.")
        )
        self.setLayout(
            column(
                titled("Data set", self.data, "CIFAR-100, miniImageNet, CUB, or train/ and test/"),
                titled("Backbone", self.backbone),
                column(Label("Methods", "small"), holding(column(boxes)), spacing=3),
                row(
                    (titled("Base classes", self.base_classes, "0 starts empty"), 1),
                    (titled("Ways", self.ways, "New classes in each session"), 1),
                ),
                row(
                    (
                        titled("Shots", self.shots, "Images for each new class, or 0 for its name"),
                        1,
                    ),
                    (titled("Draws", self.draws, "Repeats, each with other shots"), 1),
                    (titled("Seed", self.seed, "Of the draws, and of training the head"), 1),
                ),
                titled("Method settings", self.settings, "Ablations, such as alpha=5"),
                column(self.names, self.validation, spacing=4),
                STRETCH,
            )
        )

    def offer_backbone(self, title: str, backbone: str) -> None:
        if self.backbone.findData(backbone) < 0:
            self.backbone.insertItem(self.backbone.count() - 1, title, backbone)
        self.backbone.setCurrentIndex(self.backbone.findData(backbone))

    def benchmark(self) -> Benchmark:
        methods = tuple(name for name, box in self.methods.items() if box.isChecked())
        if self.data.folder is None or not methods:
            raise HandfulError("Choose a data set's folder and at least one method.")
        protocol = Protocol(
            base_classes=None if self.base_classes.value() < 0 else self.base_classes.value(),
            ways=self.ways.value() or None,
            shots=self.shots.value(),
            draws=self.draws.value(),
            seed=self.seed.value(),
            validation=self.validation.isChecked(),
        )
        settings = tuple(self.settings.text().split())
        backbone, names = self.backbone.currentData(), self.names.isChecked()
        return Benchmark(self.data.folder, backbone, methods, settings, protocol, names)

    def _choose_run(self) -> None:
        if self.backbone.currentData() == ANOTHER:
            if folder := dialogs.choose_folder(self, "Choose the folder of a training run"):
                self.offer_backbone(folder.name, str(folder))
            else:
                self.backbone.setCurrentIndex(self.backbone.findData("default"))
