"""What a project says about single examples."""

from dataclasses import dataclass, field

from handful.core.common.boxes import Box
from handful.core.common.snapshots import ExampleInfo


@dataclass(frozen=True)
class Suspect:
    """An example that is probably in the wrong class."""

    example: ExampleInfo
    name: str  # of its class
    likelier: str  # the class that the other examples would put it in
    confidence: float  # in that


@dataclass(frozen=True)
class KeptPicture:
    """The copy of an example that the project keeps."""

    content: bytes = field(repr=False)  # of an image file
    other_marks: tuple[tuple[str, Box], ...]  # of the other classes in it, by name
