"""The files and projects that the measurements use, each made once and kept."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks.speed.measuring import fresh, peer
from handful.core.backbones.catalogue import CATALOGUE
from handful.core.backbones.downloads.weights import obtain
from handful.core.common.places import cache_dir
from handful.core.jobs import UNWATCHED


@dataclass(frozen=True)
class Workspace:
    data: Path  # holds a folder for each data set
    folder: Path
    adaptshot_python: Path | None
    anomalib_python: Path | None = None

    def made(self, name: str, maker: str, *arguments: object) -> Path:
        """The path `name`, written on first need by `maker(path, *arguments)`."""
        path = self.folder / name
        if not path.exists():
            unfinished = self.folder / "unfinished"
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir()
            fresh(maker, unfinished / name, *arguments)
            for part in unfinished.iterdir():
                part.replace(self.folder / part.name)
        return path

    def small_photos(self, count: int, distinct: int | None = None) -> Path:
        name = f"small-{count}-{distinct or count}"
        return self.made(name, "inputs.small_photos", self.data, count, distinct or count)

    def large_photos(self, count: int) -> Path:
        return self.made(f"large-{count}", "inputs.large_photos", self.data, count)

    def project(self) -> Path:
        """100 classes of CIFAR-100: a base of 60 with 30 images each, and 40 with 5."""
        return self.made("hundred.handful", "inputs.hundred_classes", self.data)

    def invented_project(self, classes: int, sessions: int) -> Path:
        name = f"invented-{classes}-{sessions}.handful"
        return self.made(name, "inputs.invented_classes", classes, sessions)

    def copy_of(self, project: Path) -> Path:
        copy = Path(shutil.copy(project, self.folder / "copy.handful"))
        os.sync()  # or the first save would wait for the copy to be written
        return copy

    def weights(self) -> Path:
        return obtain(CATALOGUE["quick"].files[0], UNWATCHED, None, may_download=True)

    def float32_onnx(self) -> Path:
        path = self.folder / "float32.onnx"
        if not path.exists():
            peer("write_onnx", self.weights(), path)
        return path

    def forget_embeddings(self) -> None:
        assert cache_dir().is_relative_to(self.folder), "only the benchmark's own cache"
        for file in cache_dir().glob("embeddings.sqlite*"):
            file.unlink()
        os.sync()  # or the writing of earlier files would be charged to the next measurement
