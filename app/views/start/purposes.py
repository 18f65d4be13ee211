"""What a user may want to do. It sets a new project's look, and its first steps."""

from typing import NamedTuple

from handful.app.views.start.choice import Answer
from handful.app.views.start.tours import Step, Tour


class Purpose(NamedTuple):
    card: Answer
    look: str
    name: str  # proposed for the project
    page: str = "teach"  # where the project opens, and where dropped pictures go
    tour: Tour = ()
    by_names: bool = False  # it starts from a list of names, which the small network can't read


QUESTION = "What do you want to do?"
PURPOSES = {
    "recognise": Purpose(
        Answer(
            "Recognise things", "Products, plants, pets: say what a picture shows.", "look-whole"
        ),
        "whole",
        "My project",
    ),
    "inspect": Purpose(
        Answer(
            "Inspect parts",
            "Show it good parts, and it finds the defects in others.",
            "look-defect",
        ),
        "close",
        "My inspection",
        tour=(
            Step("Drop five or more pictures of good parts, name them “good”, and press Teach."),
            Step(
                "A part that differs from those now fails. Try some on Classify, or start a line.",
                "Go to Line",
                "line",
            ),
        ),
    ),
    "card": Purpose(
        Answer(
            "Sort a camera card",
            "Find the animal in each trail-camera photo, and sort by species.",
            "look-close",
        ),
        "close",
        "My survey",
        "classify",
        (
            Step("Drop the card's folder here. Then paste the names of your species, one a line."),
            Step("Correct what is wrong, and the rest follows.", "See the totals", "totals"),
        ),
        by_names=True,
    ),
    "count": Purpose(
        Answer(
            "Count things",
            "Seeds, parts, a shelf: box two or three, and it finds the rest.",
            "look-objects",
        ),
        "objects",
        "My counts",
    ),
}
WITH_ONE_ANSWER = tuple(key for key, one in PURPOSES.items() if one.look != "objects")
