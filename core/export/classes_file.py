"""What a model says of itself, also as a file beside it: onnxruntime-web can't read metadata."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from handful.core.common.files import written_whole
from handful.core.common.paths import reachable
from handful.core.errors import HandfulError

PRODUCER = {"producer": "Handful"}  # marks a file that a later export may replace


def described(
    names: Sequence[str], codes: Sequence[str], backbone: str, strictness: float
) -> dict[str, object]:
    return {
        "classes": list(names),
        "codes": list(codes) or [""] * len(names),
        "backbone": backbone,
        "strictness": strictness,
    }


def classes_file(model: Path) -> Path:
    return model.with_name(f"{model.name}.json")


def refuse_unrelated(model: Path) -> None:
    """The user names only the model, so has not agreed to lose any other file."""
    path = classes_file(model)
    with suppress(OSError, ValueError, AttributeError):
        if PRODUCER.items() <= json.loads(reachable(path).read_bytes()).items():
            return
    if os.path.lexists(reachable(path)):
        raise HandfulError(
            f"The class names go in {path}, which exists already and is not from an export. "
            "Move it, or choose another name for the model."
        )


def write_both(path: Path, model: bytes, description: Mapping[str, object]) -> None:
    """If the model can't be replaced, the names that belong to the old one stay too."""
    refuse_unrelated(path)
    with written_whole(classes_file(path), like=path) as names:
        text = json.dumps({**PRODUCER, **description}, ensure_ascii=False, indent=2)
        names.write_text(f"{text}\n", "utf-8")
        with written_whole(path) as scratch:
            scratch.write_bytes(model)
