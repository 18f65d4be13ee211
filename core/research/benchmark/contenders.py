"""The names that a benchmark can compare. Free of heavy imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from handful.core.errors import HandfulError
from handful.core.learning.method import METHODS, SUMMARIES, Method
from handful.core.research.training.recipes import ablated

CONTENDERS: Mapping[str, str] = {
    **SUMMARIES,
    "pca": "PCA of the prototypes and each test image, then cosine.",
    "tca": "Transfer component analysis from the base to the prototypes, then cosine.",
    "grand": "Propagation over a graph of cosines, then a perceptron trained on episodes.",
    "fetril": "A linear classifier on new classes' embeddings, moved to the old classes' means.",
    "teen": "New prototypes, moved towards the base prototypes that they resemble.",
    "logistic": "Logistic regression, fitted again on every image seen so far.",
    "fine-tuning": "Trains the whole network on each session's shots. Needs a trained backbone.",
    "icarl": "Trains on shots and exemplars, with distillation. Needs a trained backbone.",
}
USUAL = ("default", "cosine")


@dataclass(frozen=True)
class Contender:
    label: str  # as it was asked for, such as "eprc:tuning_steps=0"
    name: str
    method: Method | None  # None for a rival


def needs_torch(name: str) -> bool:
    return name in ("grand", "fine-tuning", "icarl")


def contender_for(label: str, settings: Sequence[str], trained: Method | None = None) -> Contender:
    """`label` is NAME or NAME:SETTING,SETTING. The shared `settings` leave cosine as it is.

    A method that a backbone was `trained` for keeps the settings that it had then.
    """
    name, _, own = label.partition(":")
    if name not in CONTENDERS:
        raise HandfulError(
            f"There is no method called '{name}'. Choose from {', '.join(CONTENDERS)}."
        )
    if name not in METHODS:
        if own:
            raise HandfulError(f"The rival {name} has no settings. Give its name alone.")
        return Contender(label, name, None)
    method = trained if trained and trained.name == name else METHODS[name]
    shared = settings if name != "cosine" else ()
    return Contender(label, name, ablated(method, [*shared, *filter(None, own.split(","))]))
