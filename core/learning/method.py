"""Methods: recipes for the head. Every method is the same stages with other settings."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from handful.core.errors import HandfulError

_CHOICES: Mapping[str, tuple[object, ...]] = {
    "transform": ("none", "whitened", "gaussian"),
    "projection": ("none", "identity", "gaussian"),
    "zeta": (1, 2),
    "tuned": ("offset", "weights"),
    "tuning_loss": ("cosines", "squares", "signs"),
}
_RETIRED = ("centring", "collapse_weight")  # which stored projects and training runs still name
_RANGES: Mapping[str, tuple[float, float]] = {
    "shrinkage": (0.001, 1),
    "ways": (2, 10_000),
    "shots": (1, 10_000),
    "queries": (1, 10_000),
    "meta_ways": (2, 10_000),
    "meta_shots": (1, 10_000),
    "meta_queries": (1, 10_000),
    "transform_width": (0, 16_384),
    "projection_width": (0, 16_384),
    "recall_radius": (0, 0.1),
    "norm_correction": (0, 2),
    "glance_doubt": (0, 0.3),
}


@dataclass(frozen=True)
class Method:
    """The settings of each stage. docs/method.md explains them."""

    name: str = "default"

    # The transform, learned on the base classes
    transform: str = "whitened"  # how it starts
    transform_width: int = 0  # of a Gaussian start; 0 keeps the embedding's
    shrinkage: float = 0.2
    episodes: int = 100
    ways: int = 60
    shots: int = 5
    queries: int = 5
    transform_rate: float = 0.03
    temperature: float = 30.0
    session_whitening: float = 2.5  # how far each session's shots bend the transform

    # The projection. One with a Gaussian start is meta-trained on the base classes
    projection: str = "identity"
    projection_width: int = 0  # of a Gaussian start; 0 keeps the transform's
    meta_episodes: int = 100
    meta_ways: int = 60
    meta_shots: int = 5
    meta_queries: int = 5
    meta_rate: float = 0.003
    zeta: int = 2
    alpha: float = 10.0

    # The projection, fine-tuned at every session
    tuned: str = "offset"  # by Eq. 13; or its "weights", as published
    tuning_steps: int = 5
    tuning_rate: float = 0.5
    tuning_loss: str = "cosines"
    tunes_base: bool = False  # at session 0 too, which has no shots
    cumulative: bool = False  # go on from the last session, not from the meta-trained projection

    # Scoring. A weight is a prior, which the out-of-fold scores move
    families: bool = True  # related classes, and a base's, are ranked by scorers of their own
    example_weight: float = 4.0
    name_weight: float = 100.0
    recall_radius: float = 0.02  # the cosine distance within which a picture is a taught one
    part_doubt: float = 0.5  # how far each part's weight may move, as a logarithm
    norm_correction: float = 1.25
    most_sharpness: float = 27.0  # shots are more like each other than like later pictures
    glance_doubt: float = 0.07  # up to which one network answers alone; 0 is never
    even_scores: bool = False  # rank by zeta 2 as in Eq. 14, so that opposites match

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Method":
        """Settings that are newer than the record take the values of the method that it names."""
        settings = {name: value for name, value in record.items() if name not in _RETIRED}
        return dataclasses.replace(METHODS.get(record["name"], cls()), **settings)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            least, most = _RANGES.get(field.name, (0, 1_000_000))
            if field.name in _CHOICES:
                if value not in _CHOICES[field.name]:
                    choices = ", ".join(map(str, _CHOICES[field.name]))
                    raise HandfulError(f"The setting {field.name} must be one of: {choices}.")
            elif field.name != "name" and not (math.isfinite(value) and least <= value <= most):
                raise HandfulError(f"The setting {field.name} must lie from {least} to {most}.")


_COSINE = Method(
    name="cosine",
    transform="none",
    session_whitening=0.0,
    projection="none",
    tuned="weights",
    families=False,
    example_weight=0.0,
    recall_radius=0.0,
    part_doubt=0.0,
    name_weight=0.0,
    norm_correction=0.0,
    most_sharpness=400.0,
    glance_doubt=0.0,
)

METHODS: Mapping[str, Method] = {
    "default": Method(),
    "cosine": _COSINE,
    "feature-transform": dataclasses.replace(
        _COSINE,
        name="feature-transform",
        transform="gaussian",
        episodes=5000,
        ways=15,
        shots=1,
        queries=15,
        transform_rate=0.01,
        temperature=16.0,
    ),
    "eprc": dataclasses.replace(
        _COSINE,
        name="eprc",
        projection="gaussian",
        projection_width=512,
        meta_episodes=2000,
        meta_queries=16,
        meta_rate=0.01,
        tuning_steps=1000,
        tuning_rate=0.01,
        cumulative=True,
        even_scores=True,
    ),
}

SUMMARIES: Mapping[str, str] = {
    "default": "The whole chain, tuned to be the most accurate. Right for most work.",
    "cosine": "Plain cosine prototypes: the baseline.",
    "feature-transform": "The learned linear transform, as published. Needs a base to learn from.",
    "eprc": "Prototype replay and calibration, as published.",
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise HandfulError(f"There is no method called '{name}'. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
