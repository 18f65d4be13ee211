"""The record that says which backbone a project uses."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from handful.core.errors import HandfulError

LARGEST_SIDE = 1024
LARGEST_WIDTH = 16384
LARGEST_ARGUMENT = 4096

_WORD = r"[A-Za-z0-9]+(?:[._-]+[A-Za-z0-9]+)*"


class Tap(NamedTuple):
    """One part of a DINOv2 embedding: a token after a block, through the final norm, weighted."""

    token: Literal["class", "patches"]  # "patches" is the mean of the patch tokens
    block: int  # from 1
    weight: float = 1.0


@dataclass(frozen=True, kw_only=True)
class BackboneSpec:
    """A backbone's network, weights and preprocessing.

    A picture is squashed to `side` x `side`, scaled to 0..1 and normalised by `mean` and `std`.
    A DINOv2 embedding is its `taps`, side by side.
    """

    name: str
    title: str
    family: Literal["dinov2", "timm", "scratch"]
    architecture: str
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)
    taps: tuple[Tap, ...] = ()
    width: int
    side: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    sha256: str
    repo: str = ""  # on the model hub; empty for weights from a folder or from `train`
    revision: str = ""
    download_bytes: int = 0

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two records that give the same embeddings, whatever they are called."""
        record = self.to_record()
        for label in ("name", "title", "repo", "revision", "download_bytes"):
            del record[label]
        return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:20]

    @property
    def depth(self) -> int:
        """How many of DINOv2's blocks the taps need."""
        return max(tap.block for tap in self.taps)

    def to_record(self) -> dict[str, Any]:
        return json.loads(json.dumps(dataclasses.asdict(self)))

    @classmethod
    def from_record(cls, record: Any) -> Self:
        """Read a record that may come from anyone's file."""
        try:
            fields: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in record.items()
            }
            fields["taps"] = tuple(Tap(*tap) for tap in fields.get("taps", ()))
            spec = cls(**fields)
            if spec._is_sound():
                return spec
        except (AttributeError, TypeError):
            pass
        raise HandfulError(
            "The description of the backbone is damaged, or comes from a newer Handful. "
            "Update Handful, or use another copy of the file."
        )

    def _is_sound(self) -> bool:
        # No colon or slash gets into `architecture`: timm reads those as places to load from.
        return bool(
            all(isinstance(text, str) and len(text) < 300 for text in (self.name, self.title))
            and self.family in ("dinov2", "timm", "scratch")
            and re.fullmatch(_WORD, self.architecture)
            and re.fullmatch(f"({_WORD}/{_WORD})?", self.repo)
            and re.fullmatch("([0-9a-f]{40})?", self.revision)
            and re.fullmatch("[0-9a-f]{64}", self.sha256)
            and all(_is_plain(value) for value in self.arguments.values())
            and _whole(self.width, 1, LARGEST_WIDTH)
            and _whole(self.side, 8, LARGEST_SIDE)
            and _whole(self.download_bytes, 0, 1 << 40)
            and (0 < len(self.taps) <= 64 if self.family == "dinov2" else not self.taps)
            and all(
                token in ("class", "patches") and _whole(block, 1, 64) and 0 < weight <= 100
                for token, block, weight in self.taps
            )
            and len(self.mean) == len(self.std) == 3
            and all(-10 < mean < 10 for mean in self.mean)
            and all(0 < std < 10 for std in self.std)
        )


def _whole(value: object, least: int, most: int) -> bool:
    return isinstance(value, int) and least <= value <= most


def _is_plain(argument: object) -> bool:
    """Whether a network's argument is a modest number, and so can name no file or address."""
    return isinstance(argument, int | float) and 0 <= argument <= LARGEST_ARGUMENT
