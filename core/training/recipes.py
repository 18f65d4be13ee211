"""How each paper trains its backbone. Free of heavy imports."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

from handful.core.errors import HandfulError

SMALL_SIDE = 32  # CIFAR's; larger images get a larger network and random zooming


def _setting(default: Any, about: str, *allowed: Any, meta: bool = False) -> Any:
    """`allowed` is the choices for a text, or the lowest and highest number."""
    return field(default=default, metadata={"about": about, "allowed": allowed, "meta": meta})


@dataclass(frozen=True)
class Recipe:
    """The defaults are section 4.1 of the feature-transformation paper."""

    architecture: str = _setting("resnet20", "the network", "resnet12", "resnet18", "resnet20")
    scale: float = _setting(1.0, "channels, as a multiple of the paper's", 0.01, 4)
    side: int = _setting(SMALL_SIDE, "pixels along each side of the network's input", 16, 448)
    classifier: str = _setting("linear", "the pre-training classifier", "linear", "cosine")
    dropout: float = _setting(0.5, "share of features dropped before the classifier", 0, 0.9)
    rotation: bool = _setting(False, "train on four rotations, and predict the angle")
    epochs: int = _setting(100, "pre-training epochs", 1, 10_000)
    batch: int = _setting(128, "images in one step, over all rotations and processes", 4, 16_384)
    rate: float = _setting(0.1, "first learning rate of pre-training", 1e-6, 10)
    annealing: str = _setting("steps", "how the learning rate falls", "steps", "cosine")
    step_factor: float = _setting(0.5, "its factor after each fifth of the epochs", 0.001, 1)
    weight_decay: float = _setting(5e-4, "weight decay", 0, 1)
    mixup_epochs: int = _setting(0, "epochs of manifold mix-up", 0, 10_000)
    mixup_rate: float = _setting(0.01, "first learning rate of mix-up", 1e-6, 10)
    seed: int = _setting(0, "seed of weights, order and augmentation", 0, 2**31)
    episodes: int = _setting(0, "episodes that meta-train the backbone", 0, 10**7, meta=True)
    episode_ways: int = _setting(60, "classes in such an episode", 2, 1000, meta=True)
    episode_shots: int = _setting(5, "its support images per class", 1, 1000, meta=True)
    episode_queries: int = _setting(64, "its query images per class", 1, 1000, meta=True)
    meta_rate: float = _setting(0.01, "first learning rate of meta-training", 1e-6, 10, meta=True)

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, allowed = getattr(self, setting.name), setting.metadata["allowed"]
            if isinstance(value, str):
                if value not in allowed:
                    raise HandfulError(f"Choose {setting.name} from {', '.join(allowed)}.")
            elif allowed and not allowed[0] <= value <= allowed[1]:
                raise HandfulError(f"Choose {setting.name} from {allowed[0]} to {allowed[1]}.")

    def pretraining(self) -> dict[str, Any]:
        """The settings that decide the backbone before any meta-training."""
        return {
            setting.name: getattr(self, setting.name)
            for setting in fields(self)
            if not setting.metadata["meta"]
        }


_EPRC = Recipe(
    architecture="resnet12",
    classifier="cosine",
    dropout=0.0,
    rotation=True,
    epochs=400,
    batch=256,
    rate=0.01,
    annealing="cosine",
    mixup_epochs=100,
    episodes=100_000,
)

RECIPES = {
    "feature-transform": {"paper": Recipe(), "short": Recipe(epochs=20)},
    "eprc": {
        "paper": _EPRC,
        # A tenth of the steps, at ten times the rate.
        "short": replace(
            _EPRC,
            epochs=80,
            batch=512,
            rate=0.1,
            mixup_epochs=20,
            episodes=2000,
            episode_queries=10,
        ),
    },
}
SCHEDULES = ("paper", "short")


def recipe_for(method: str, schedule: str = "paper", side: int = SMALL_SIDE) -> Recipe:
    """A paper's recipe as it sets it for images of this size."""
    if method not in RECIPES or schedule not in SCHEDULES:
        raise HandfulError(
            f"Choose the method from {', '.join(RECIPES)} "
            f"and the schedule from {', '.join(SCHEDULES)}."
        )
    recipe = replace(RECIPES[method][schedule], side=side)
    if side <= SMALL_SIDE:
        return recipe
    if method == "feature-transform":
        return replace(recipe, architecture="resnet18")
    return replace(recipe, episode_queries=min(16, recipe.episode_queries))
