"""CIFAR-100's python archive, as torchvision downloads it."""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from handful.core.errors import HandfulError
from handful.core.images.finding import ClassFolder
from handful.core.images.sources import Source


class _Inert:
    """Stands in for a NumPy array or type, and only keeps the state that it is given."""

    def __init__(self, *_: Any) -> None:
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _DataOnly(pickle.Unpickler):
    """The archive is a pickle. This reads its lists and bytes, and can call nothing."""

    def find_class(self, module: str, name: str) -> type:
        if module.partition(".")[0] == "numpy" and name in ("_reconstruct", "ndarray", "dtype"):
            return _Inert
        raise pickle.UnpicklingError(f"it refers to {module}.{name}")


def _load(path: Path) -> dict[bytes, Any]:
    with path.open("rb") as file:
        return _DataOnly(file, encoding="bytes").load()


def _half(path: Path, classes: int) -> list[list[Source]]:
    """Each class's images, named by their row as in the standard lists."""
    archive = _load(path)
    pixels = np.frombuffer(archive[b"data"].state[-1], np.uint8).reshape(-1, 3, 32, 32)
    images: list[list[Source]] = [[] for _ in range(classes)]
    for row, (planes, label) in enumerate(zip(pixels, archive[b"fine_labels"], strict=True)):
        content = io.BytesIO()
        Image.fromarray(planes.transpose(1, 2, 0)).save(content, "BMP")
        images[label].append(Source(f"{path}/{row}", content.getvalue()))
    return images


def read_cifar(root: Path) -> list[ClassFolder]:
    try:
        names = [name.decode() for name in _load(root / "meta")[b"fine_label_names"]]
        train, test = (_half(root / half, len(names)) for half in ("train", "test"))
    except (
        pickle.UnpicklingError,
        AttributeError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise HandfulError(
            f"{root} is not CIFAR-100's python archive ({error}). Download it again."
        ) from error
    return [
        ClassFolder(name, tuple(shots), tuple(tests))
        for name, shots, tests in zip(names, train, test, strict=True)
    ]
