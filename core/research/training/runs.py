"""The folder that a training run fills. Free of torch."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.common.files import written_whole
from handful.core.errors import HandfulError
from handful.core.learning.method import Method
from handful.core.research.training.recipes import Recipe

PRETRAINED, METATRAINED = "pretrained", "metatrained"


class Epoch(NamedTuple):
    phase: str
    steps: int  # of the phase, so far
    loss: float
    seconds: float
    hardware: str
    chance: float = 0.0  # the loss of guessing, or 0 if that is not known


def write_json(path: Path, content: object) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(json.dumps(content, indent=1), "utf-8")


def read_file(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise HandfulError(
            f"Could not read {path}: {error.strerror}. Let the training run finish first."
        ) from error


@dataclass(frozen=True)
class Run:
    """A stage is finished once its weights are there."""

    folder: Path

    @property
    def record_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def projection_file(self) -> Path:
        return self.folder / "projection.safetensors"

    @property
    def base_file(self) -> Path:
        return self.folder / "base.handful"

    def weights_file(self, stage: str) -> Path:
        return self.folder / f"{stage}.safetensors"

    def checkpoint_file(self, stage: str) -> Path:
        return self.folder / f"{stage}.checkpoint"

    def losses_file(self, stage: str) -> Path:
        return self.folder / f"{stage}.json"

    def record(self) -> dict[str, Any]:
        """What the run trains on, and how. Settings newer than the run are filled in."""
        try:
            record = json.loads(self.record_file.read_bytes())
            return {
                "data": dict(record["data"]),
                "recipe": asdict(Recipe(**record["recipe"])),
                "method": asdict(Method.from_record(record["method"])),
            }
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise HandfulError(
                f"{self.folder} is not a training run. Give a folder that `train` wrote."
            ) from error

    def begin(self, record: dict[str, Any]) -> None:
        """Start a run in a new or empty folder, or go on with the same run."""
        if self.record_file.exists():
            for part, settings in self.record().items():
                self.require_same(settings, record[part], "Repeat its settings to resume it")
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            taken = any(not path.name.startswith(".") for path in self.folder.iterdir())
        except OSError as error:
            raise HandfulError(
                f"Could not make the folder {self.folder}: {error.strerror}. Choose another."
            ) from error
        if taken:
            raise HandfulError(f"{self.folder} holds other files. Choose a new or empty folder.")
        write_json(self.record_file, record)

    def take_pretraining(self, other: "Run") -> None:
        """Begin with the other run's pre-trained weights, which this run would only repeat."""
        if not self.weights_file(PRETRAINED).exists():
            for file in (other.losses_file(PRETRAINED), other.weights_file(PRETRAINED)):
                with written_whole(self.folder / file.name) as scratch:
                    scratch.write_bytes(read_file(file))

    def require_same(self, its: dict[str, Any], asked: dict[str, Any], remedy: str) -> None:
        for name, value in asked.items():
            if its.get(name) != value:
                what = f"other {name}"
                if name not in ("classes", "images"):
                    what = f"{name}={its.get(name)}, not {value}"
                raise HandfulError(
                    f"The run in {self.folder} has {what}. {remedy}, or choose another folder."
                )

    def write_losses(self, stage: str, epochs: Sequence[Epoch]) -> None:
        write_json(self.losses_file(stage), [epoch._asdict() for epoch in epochs])

    def losses(self) -> list[Epoch]:
        """Every epoch so far. The run may be going on in another process."""
        files = [self.losses_file(stage) for stage in (PRETRAINED, METATRAINED)]
        try:
            logs = [json.loads(file.read_bytes()) for file in files if file.exists()]
            return [Epoch(**epoch) for log in logs for epoch in log]
        except (OSError, ValueError, TypeError) as error:
            raise HandfulError(f"The log in {self.folder} is damaged. Delete it.") from error
