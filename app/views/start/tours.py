"""What the guide says about each sample."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from handful.core.images.sample import Sample


class Step(NamedTuple):
    """Its button brings `pictures` to `page`. A step with no button waits for a new class."""

    text: str
    button: str = ""
    page: str = ""
    pictures: Path | None = None


Tour = tuple[Step, ...]

_TEACH = Step("The class is named after the folder. Look the examples over, then press Teach.")


def first_tour(sample: "Sample") -> Tour:
    return (
        Step(
            "This project knows six kinds of drawing, but has never seen a rocket. "
            "With your own pictures, you would drop them on the Teach page.",
            "Bring five rockets",
            "teach",
            sample.new_class,
        ),
        _TEACH,
        Step(
            "That is all it takes. The charts show how the new class does, and whether the "
            "old ones suffered. Now try pictures that it has not seen.",
            "Classify six pictures",
            "classify",
            sample.queries,
        ),
        Step(
            "Each picture gets its best matches. One that fits no class is answered “Unknown”, "
            "and the slider under Review sets how readily.",
            "Start my own project",
            "home",
        ),
    )


def inspection_tour(sample: "Sample") -> Tour:
    return (
        Step(
            "This project has seen a few good parts, and no defect at all.",
            "Inspect new parts",
            "classify",
            sample.queries,
        ),
        Step(
            "A part that differs from the good ones fails, with a box on the difference, and a "
            "near miss is yours to check. When a kind of defect first appears, you teach it.",
            "Bring examples of one",
            "teach",
            sample.new_class,
        ),
        _TEACH,
        Step("The defect is now a class of its own.", "See the parts again", "classify"),
        Step(
            "Handful names the defect that it knows, and still catches the one that it doesn't.",
            "Start my own project",
            "home",
        ),
    )
