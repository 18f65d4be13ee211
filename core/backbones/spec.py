"""The records that say which networks a project uses. Quick to import."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from handful.core.backbones.families import FAMILIES, Family
from handful.core.common.places import data_dir
from handful.core.errors import HandfulError

LARGEST_SIDE = 1024
LARGEST_WIDTH = 16384
LARGEST_ARGUMENT = 4096
MOST_NETWORKS = 4

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.model"

_WORD = r"[A-Za-z0-9]+(?:[._-]+[A-Za-z0-9]+)*"
_LABELS = ("name", "title", "repo", "revision", "part", "download_bytes", "tokenizer_bytes")


class Tap(NamedTuple):
    """One part of a DINOv2 embedding: a token after a block, through the final norm, weighted."""

    token: Literal["class", "patches"]  # "patches" is the mean of the patch tokens
    block: int  # from 1
    weight: float = 1.0


class ModelFile(NamedTuple):
    """A file that a network needs, and where on the model hub it is, if anywhere."""

    title: str
    sha256: str
    repo: str = ""
    revision: str = ""
    size: int = 0
    part: str = ""
    name: str = WEIGHTS

    @property
    def files(self) -> tuple[Self]:
        return (self,)

    @property
    def kept(self) -> Path:
        return data_dir() / "weights" / f"{self.sha256}{Path(self.name).suffix}"

    @property
    def unfinished(self) -> Path:
        """Where its download grows."""
        return self.kept.with_name(f"{self.sha256 or self.revision}.unfinished")


@dataclass(frozen=True, kw_only=True)
class _Weighted:
    """What the records of a network for pictures and of one for words have in common."""

    name: str
    title: str
    family: str
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)
    width: int
    sha256: str
    repo: str = ""  # on the model hub; empty for weights from a folder or from `train`
    revision: str = ""
    part: str = ""  # how its tensors' names begin, if they are only some of the repository's
    download_bytes: int = 0

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two records that give the same embeddings, whatever they are called."""
        return digest_of({k: v for k, v in self.to_record().items() if k not in _LABELS})

    @property
    def kind(self) -> Family:
        return FAMILIES[self.family]

    @property
    def weights(self) -> ModelFile:
        place = self.repo, self.revision, self.download_bytes, self.part
        return ModelFile(self.title, self.sha256, *place)

    def to_record(self) -> dict[str, Any]:
        return json.loads(json.dumps(dataclasses.asdict(self)))

    @classmethod
    def from_record(cls, record: Any) -> Self:
        """Read a record that may come from anyone's file."""
        with _untrusted():
            fields: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in record.items()
            }
            if "taps" in fields:
                fields["taps"] = tuple(Tap(*tap) for tap in fields["taps"])
            spec = cls(**fields)
            _require(spec._is_sound())
            return spec

    def _is_sound(self) -> bool:
        return bool(
            _are_labels(self.name, self.title)
            and self.family in FAMILIES
            and re.fullmatch(f"({_WORD}/{_WORD})?", self.repo)
            and re.fullmatch("([0-9a-f]{40})?", self.revision)
            and re.fullmatch(r"(\w{1,64}\.)?", self.part)
            and re.fullmatch("[0-9a-f]{64}", self.sha256)
            and all(_is_plain(value) for value in self.arguments.values())
            and _whole(self.width, 1, LARGEST_WIDTH)
            and _whole(self.download_bytes, 0, 1 << 40)
        )


@dataclass(frozen=True, kw_only=True)
class NetworkSpec(_Weighted):
    """One network's architecture, weights and preprocessing.

    A picture is squashed to `side` x `side`, scaled to 0..1 and normalised by `mean` and `std`.
    A DINOv2 embedding is its `taps`, side by side.
    """

    architecture: str
    taps: tuple[Tap, ...] = ()
    side: int
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def _is_sound(self) -> bool:
        # No colon or slash gets into `architecture`: timm reads those as places to load from.
        return bool(
            super()._is_sound()
            and re.fullmatch(_WORD, self.architecture)
            and _whole(self.side, 8, LARGEST_SIDE)
            and (0 < len(self.taps) <= 64 if self.kind.tapped else not self.taps)
            and all(
                token in ("class", "patches") and _whole(block, 1, 64) and 0 < weight <= 100
                for token, block, weight in self.taps
            )
            and len(self.mean) == len(self.std) == 3
            and all(-10 < mean < 10 for mean in self.mean)
            and all(0 < std < 10 for std in self.std)
        )


@dataclass(frozen=True, kw_only=True)
class WordsSpec(_Weighted):
    """The half of an image-text network that embeds words, with its SentencePiece tokenizer."""

    tokenizer_sha256: str
    tokenizer_bytes: int = 0

    @property
    def tokenizer(self) -> ModelFile:
        place = self.repo, self.revision, self.tokenizer_bytes
        return ModelFile(
            f"the tokenizer of {self.title}", self.tokenizer_sha256, *place, "", TOKENIZER
        )

    @property
    def files(self) -> tuple[ModelFile, ...]:
        return self.tokenizer, self.weights

    def _is_sound(self) -> bool:
        return bool(
            super()._is_sound()
            and self.kind.worded
            and re.fullmatch("[0-9a-f]{64}", self.tokenizer_sha256)
            and _whole(self.tokenizer_bytes, 0, 1 << 30)
        )


@dataclass(frozen=True)
class BackboneSpec:
    """Networks side by side, shown the same pixels. An embedding is theirs, end to end.

    If there are `words`, they are embedded into the first network's space.
    """

    name: str
    title: str
    networks: tuple[NetworkSpec, ...]
    words: WordsSpec | None = None

    @classmethod
    def lone(cls, network: NetworkSpec) -> Self:
        return cls(network.name, network.title, (network,))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two backbones that give pictures the same embeddings."""
        prints = [network.fingerprint for network in self.networks]
        return prints[0] if len(prints) == 1 else digest_of(prints)

    @property
    def widths(self) -> tuple[int, ...]:
        return tuple(network.width for network in self.networks)

    @property
    def width(self) -> int:
        return sum(self.widths)

    @property
    def side(self) -> int:
        return self.networks[0].side

    @property
    def worded(self) -> int | None:
        """Which network's embeddings can be compared with those of words."""
        return None if self.words is None else 0

    @property
    def files(self) -> tuple[ModelFile, ...]:
        """What it needs in order to look at pictures."""
        return tuple(network.weights for network in self.networks)

    def to_record(self) -> dict[str, Any]:
        return json.loads(json.dumps(dataclasses.asdict(self)))

    @classmethod
    def from_record(cls, record: Any) -> Self:
        """Read a record that may come from anyone's file."""
        with _untrusted():
            networks = tuple(map(NetworkSpec.from_record, record["networks"]))
            words = None if record.get("words") is None else WordsSpec.from_record(record["words"])
            spec = cls(**{**record, "networks": networks, "words": words})
            _require(
                _are_labels(spec.name, spec.title)
                and len(networks) <= MOST_NETWORKS
                and len({network.side for network in networks}) == 1
                and (words is None or words.width == networks[0].width)
            )
            return spec


@contextmanager
def _untrusted() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise HandfulError(
            "The description of the backbone is damaged, or comes from a newer Handful. "
            "Update Handful, or use another copy of the file."
        ) from error


def _require(sound: bool) -> None:
    if not sound:
        raise ValueError("unsound record")


def digest_of(record: object) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()[:20]


def _are_labels(*texts: object) -> bool:
    return all(isinstance(text, str) and len(text) < 300 for text in texts)


def _whole(value: object, least: int, most: int) -> bool:
    return isinstance(value, int) and least <= value <= most


def _is_plain(argument: object) -> bool:
    """Whether a network's argument is a modest number, and so can name no file or address."""
    return isinstance(argument, int | float) and 0 <= argument <= LARGEST_ARGUMENT
